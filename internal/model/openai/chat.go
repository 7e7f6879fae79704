package openai

import (
	"context"
	"fmt"
	"strings"
)

// Message is one turn of a chat. Its Role is system, user or assistant.
type Message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// Chat is a request for a chat's next turn.
type Chat struct {
	Model     string
	Messages  []Message
	MaxTokens int
	// Schema, if set, is the JSON Schema that the answer must follow.
	Schema any
}

// Complete returns the model's likeliest answer.
// The client's operation must be "chat/completions".
func (c *Client) Complete(ctx context.Context, chat Chat) (string, error) {
	request := map[string]any{
		"model":       chat.Model,
		"messages":    chat.Messages,
		"max_tokens":  chat.MaxTokens,
		"temperature": 0,
	}
	if chat.Schema != nil {
		request["response_format"] = map[string]any{
			"type":        "json_schema",
			"json_schema": map[string]any{"name": "answer", "strict": true, "schema": chat.Schema},
		}
	}
	var reply struct{ Choices []struct{ Message Message } }
	if err := c.Post(ctx, request, &reply); err != nil {
		return "", err
	}
	if len(reply.Choices) == 0 {
		return "", fmt.Errorf("%s sent no answer", c.Host())
	}
	return reply.Choices[0].Message.Content, nil
}

// WithoutReasoning drops the thoughts that some models write before their answer.
func WithoutReasoning(answer string) string {
	if _, after, ok := strings.Cut(answer, "</think>"); ok {
		return after
	}
	return answer
}
