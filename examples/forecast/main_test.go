package main

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/mcpgen/mcpgen/runtime/mcpclient"
	"github.com/mcpgen/mcpgen/runtime/mcptest"
)

func TestForecast(t *testing.T) {
	mcptest.Each(t, newServer(), func(t *testing.T, c *mcpclient.Client) {
		out, err := mcpclient.CallTool(t.Context(), c, forecastTool, query{Today: []float64{10, 15}})
		require.NoError(t, err)
		require.Equal(t, outlook{Celsius: 12.5}, out)

		_, err = mcpclient.CallTool(t.Context(), c, forecastTool, query{})
		require.ErrorContains(t, err, "give at least one reading")
	})
}
