package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"os"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/feeds"
	"github.com/patchtrace/patchtrace/internal/eval/evaluation"
	"github.com/patchtrace/patchtrace/internal/text/textfile"
	"github.com/patchtrace/patchtrace/internal/tracer"
)

type evalCommand struct {
	Cases   string   `arg:"" help:"JSON Lines: id, repo, description, reserved, published, osv and fixes."`
	Repos   string   `placeholder:"PATTERN" help:"Where clones lie, with {owner} and {name}. Default: clone each case's repository."`
	Only    []string `placeholder:"REPO" help:"Take only these repositories' cases."`
	Setting string   `placeholder:"NAME" enum:"text,full" default:"full" help:"text (description and dates) or full (also the OSV record). Default: ${default}."`
	Dates   string   `placeholder:"WHICH" enum:"both,published,none" default:"both" help:"The dates to show: both, published or none. Default: ${default}."`
	History string   `placeholder:"PART" enum:"whole,unfixed,skipped,fresh" default:"whole" help:"whole, unfixed (cut just before the fix), skipped (going on without it) or fresh (cut within a week after it). Default: ${default}."`
	Late    bool     `help:"State each fixed version a release or two too late."`
	JSON    bool     `name:"json" help:"Print each case's outcome, and then the means, as JSON Lines."`

	Export         string   `group:"Training" type:"path" placeholder:"DIR" help:"Write the features of --tables here, and measure nothing."`
	Tables         []string `group:"Training" placeholder:"MODEL" help:"Models of the ranker: pool, best, lead, also, paper or RANKER-confidence."`
	ExportCorpus   string   `group:"Training" type:"path" placeholder:"DIR" help:"Write the embedder's training texts here, and measure nothing."`
	CalibrateJudge string   `group:"Training" type:"path" placeholder:"FILE" help:"Count how often --judge is right, and write that here for --judge-calibration."`

	Tracer tracerFlags `embed:""`
}

func (evalCommand) Help() string {
	return `Ranks each case with its fixes hidden, and prints MRR, recall, NDCG and how often a confident answer is right. docs/accuracy.md describes the cases, and docs/ranking.md how to refit the models on them.`
}

func (cmd *evalCommand) Run(ctx context.Context, c *console) error {
	options, err := cmd.Tracer.options()
	if err != nil {
		return err
	}
	if (cmd.Export == "") != (len(cmd.Tables) == 0) {
		return usageError{errors.New("--export and --tables go together")}
	}
	if cmd.CalibrateJudge != "" && (options.Judge.URL == "" || options.Judge.Calibration != "") {
		return usageError{errors.New("--calibrate-judge needs --judge, and no --judge-calibration")}
	}
	// A measurement must not skip cases.
	options.Judge.HourlyLimit = math.MaxInt32
	cases, bad := cmd.read()
	if len(cases) == 0 {
		return errors.Join(bad, fmt.Errorf("%s: no case to evaluate", cmd.Cases))
	}
	options.Top = max(options.Top, evaluation.Depth)
	return errors.Join(bad, withTracer(ctx, c, options, func(t *tracer.Tracer) error {
		suite := evaluation.Suite{Tracer: t, Cases: cases, Repos: cmd.Repos, Progress: c.progress}
		condition := evaluation.Condition{Setting: cmd.Setting, Dates: cmd.Dates, History: cmd.History, Late: cmd.Late}
		switch {
		case cmd.CalibrateJudge != "":
			return cmd.calibrateJudge(ctx, &suite, condition)
		case cmd.ExportCorpus != "":
			return suite.ExportCorpus(ctx, cmd.ExportCorpus)
		case cmd.Export != "":
			return suite.Export(ctx, cmd.Export, options.Ranker, cmd.Tables)
		}
		outcomes, err := suite.Measure(ctx, condition)
		if len(outcomes) == 0 {
			return err
		}
		return errors.Join(err, cmd.report(c, outcomes))
	}))
}

func (cmd *evalCommand) calibrateJudge(ctx context.Context, suite *evaluation.Suite, under evaluation.Condition) error {
	calibration, err := suite.CalibrateJudge(ctx, under, cmd.Tracer.Ranker)
	if err != nil {
		return err
	}
	data, err := json.MarshalIndent(calibration, "", "  ")
	if err != nil {
		return err
	}
	return os.WriteFile(cmd.CalibrateJudge, append(data, '\n'), 0o644)
}

// read returns the good cases, and an error for the others.
func (cmd *evalCommand) read() ([]evaluation.Case, error) {
	data, err := os.ReadFile(cmd.Cases)
	if err != nil {
		return nil, err
	}
	if data, err = textfile.Decode(data); err != nil {
		return nil, fmt.Errorf("%s: %w", cmd.Cases, err)
	}
	cases, errs := evaluation.ReadCases(cmd.Cases, data, func(record []byte) (advisory.Advisory, error) {
		records, err := feeds.Parse("osv", record)
		return advisory.Merge(records...), err
	})
	return slices.DeleteFunc(cases, func(k evaluation.Case) bool {
		return len(cmd.Only) > 0 && !slices.Contains(cmd.Only, k.Repo)
	}), errors.Join(errs...)
}

func (cmd *evalCommand) report(c *console, outcomes []evaluation.Outcome) error {
	s := evaluation.Summarize(outcomes)
	var out strings.Builder
	if cmd.JSON {
		lines := json.NewEncoder(&out)
		for _, o := range outcomes {
			if err := lines.Encode(o); err != nil {
				return err
			}
		}
		return errors.Join(lines.Encode(s), c.print(out.String()))
	}
	fmt.Fprintf(&out, "%-12s%d\n", "cases", s.Cases)
	for _, row := range []struct {
		name  string
		value float64
	}{
		{"mrr", s.MRR}, {"recall@1", s.Recall1}, {"recall@10", s.Recall10}, {"recall@100", s.Recall100}, {"ndcg@10", s.NDCG10},
		{"first", s.First}, {"confident", s.Confident}, {"precision", s.Precision}, {"group", s.Group}, {"unanswered", s.Unanswered},
	} {
		fmt.Fprintf(&out, "%-12s%.3f\n", row.name, row.value)
	}
	return c.print(out.String())
}
