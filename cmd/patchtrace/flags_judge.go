package main

import (
	"errors"
	"fmt"

	"github.com/patchtrace/patchtrace/internal/model/judge"
	"github.com/patchtrace/patchtrace/internal/model/openai"
)

// judgeFlags name the language model that reads uncertain results.
type judgeFlags struct {
	Judge            string `group:"Judge" placeholder:"URL" help:"An OpenAI-compatible chat endpoint that reads the leading candidates of uncertain results. Default: none."`
	JudgeModel       string `group:"Judge" placeholder:"NAME" help:"Its model, if it has several."`
	JudgeKey         string `group:"Judge" placeholder:"KEY" secret:"" help:"Its API key."`
	JudgeLimit       int    `group:"Judge" placeholder:"N" default:"${judge_limit}" help:"The most advisories that it reads in an hour. Default: ${default}."`
	JudgeCalibration string `group:"Judge" type:"path" placeholder:"FILE" help:"What eval --calibrate-judge wrote. Without it the judge moves no confidence."`
}

// options returns a usageError if the flags cannot work.
func (f judgeFlags) options() (judge.Options, error) {
	o := judge.Options{
		URL:         f.Judge,
		Model:       f.JudgeModel,
		APIKey:      f.JudgeKey,
		HourlyLimit: f.JudgeLimit,
		Calibration: f.JudgeCalibration,
	}
	if f.JudgeLimit < 1 {
		return o, usageError{errors.New("--judge-limit must be at least 1")}
	}
	if f.Judge == "" {
		return o, nil
	}
	if _, err := openai.New(f.Judge, "chat/completions", f.JudgeKey); err != nil {
		return o, usageError{fmt.Errorf("--judge: %w", err)}
	}
	return o, nil
}
