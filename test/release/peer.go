package main

import (
	"context"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"
)

// exchange sends one request to h, and returns the whole response. The header
// is given as names and values in turn.
func exchange(h http.Handler, method, body string, header ...string) (string, http.Header) {
	server := httptest.NewServer(h)
	defer server.Close()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, server.URL, strings.NewReader(body))
	must(err)
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	response, err := server.Client().Do(request)
	must(err)
	defer response.Body.Close()
	text, err := io.ReadAll(response.Body)
	must(err)
	return string(text), response.Header
}

// expect stops the program unless text holds all that is wanted.
func expect(text string, wanted ...string) {
	for _, want := range wanted {
		if !strings.Contains(text, want) {
			log.Panicf("expected %s in %s", want, text)
		}
	}
}
