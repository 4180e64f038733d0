package throttle

import (
	"errors"
	"log/slog"
	"strconv"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
)

func newLogger(level slog.Level) (*slog.Logger, *strings.Builder) {
	out := new(strings.Builder)
	return Logger(slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: level}))), out
}

func TestAFloodIsCountedAndHidesNoOtherKind(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logger, out := newLogger(slog.LevelInfo)
		for range 1000 {
			logger.With("a", 1).Info("refused", "status", 403)
		}
		assert.Equal(t, burst, strings.Count(out.String(), "\n"))
		assert.Equal(t, 1, strings.Count(out.String(), "throttled=true\n"))

		out.Reset()
		logger.Info("refused", "status", 404)
		logger.Info("refused", "status", 403, "code", -32600)
		logger.Info("failed", "status", 403)
		assert.Equal(t, 3, strings.Count(out.String(), "\n"))

		out.Reset()
		time.Sleep(interval)
		logger.Info("refused", "status", 403)
		logger.Info("refused", "status", 403)
		assert.Equal(t, 1, strings.Count(out.String(), "\n"))
		assert.Contains(t, out.String(), "suppressed=990")
	})
}

func TestAtTheDebugLevelNothingIsLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logger, out := newLogger(slog.LevelDebug)
		for range 30 {
			logger.Warn("refused")
		}
		assert.Equal(t, burst, strings.Count(out.String(), "level=WARN"))
		assert.Equal(t, 30-burst, strings.Count(out.String(), "level=DEBUG"))
	})
}

func TestEndlessKindsAreBounded(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		logger, out := newLogger(slog.LevelInfo)
		for i := range 10 * maxKinds {
			logger.Info(strconv.Itoa(i))
		}
		assert.Equal(t, maxKinds+burst, strings.Count(out.String(), "\n"))
	})
}

func TestTextIsClippedButNoStack(t *testing.T) {
	logger, out := newLogger(slog.LevelInfo)
	logger.Info("m", "text", strings.Repeat("X", 5000), "error", errors.New(strings.Repeat("Y", 5000)), "stack", strings.Repeat("Q", 5000))
	assert.Equal(t, maxText, strings.Count(out.String(), "X"))
	assert.Equal(t, maxText, strings.Count(out.String(), "Y"))
	assert.Equal(t, 5000, strings.Count(out.String(), "Q"))
}
