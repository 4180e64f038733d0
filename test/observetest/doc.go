// Package observetest tests the wire log and the log of refusals across transports.
package observetest
