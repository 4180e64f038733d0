package mcpserver_test

import (
	"context"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/mcpgen/mcpgen/generated/mcp"
	"github.com/mcpgen/mcpgen/runtime/mcpserver"
	"github.com/mcpgen/mcpgen/test/linepeer"
)

func TestAnAnswerHoldsOnlyForTheQuestionThatWasShown(t *testing.T) {
	wordings := make(chan string, 3)
	for _, wording := range []string{"Delete 1 file?", "Delete 500 files?", "Delete 500 files?"} {
		wordings <- wording
	}
	p := linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		c.DeclareRepeatable()
		question := *nameForm
		question.Message = <-wordings
		_, err := c.Elicit(ctx, "who", &question)
		return nil, err
	}), mcp.Revision20260728)
	assert.Len(t, p.Converse("tools/call", callT, answerAnything).Questions, 2)
}

func TestRememberRefusesWhatJSONWouldLose(t *testing.T) {
	type quote struct{ cents int }
	got := linepeer.Open(t, withTool(t, func(_ context.Context, c call) (result, error) {
		_, err := mcpserver.Remember(c, "form", func() (mcp.ElicitRequestParams, error) { return nameForm, nil })
		assert.ErrorContains(t, err, "the interface mcp.ElicitRequestParams")
		_, err = mcpserver.Remember(c, "quote", func() (quote, error) { return quote{cents: 5}, nil })
		return nil, err
	}), mcp.Revision20260728).Result("tools/call", callT)
	assert.Contains(t, got.String(), "the unexported field mcpserver_test.quote.cents")
}

func TestASwallowedQuestionIsLogged(t *testing.T) {
	log := new(logBook)
	linepeer.Open(t, withTool(t, func(ctx context.Context, c call) (result, error) {
		c.DeclareRepeatable()
		_, _ = askName(ctx, c, "who")
		return nil, nil
	}, log.option()), mcp.Revision20260728).Result("tools/call", callT)
	assert.Contains(t, log.String(), "a question was never asked")
}
