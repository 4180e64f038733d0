package main

func Example() {
	main()
	// Output:
	// [21.5 21.5]
	// tools/call: in the arguments of "get_forecast": /days: expected at most 7, found the number 30
}
