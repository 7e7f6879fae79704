// Patchtrace finds the commits that fixed security advisories.
//
// It runs as a daemon (serve), or once (trace). Results go to standard output,
// logs and progress to standard error. The exit status is 0 when all is done, 1
// if any input failed, 2 for wrong usage, and 3 if check finds a flaw.
// docs/cli.md is the manual.
package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/alecthomas/kong"
)

const (
	exitDone = iota
	exitFailed
	exitUsage
	exitVulnerable
)

// commandLine is the grammar. A command is a field whose type has the method
// Run(context.Context, *console) error.
type commandLine struct {
	Config    string           `placeholder:"FILE" help:"Read settings from a YAML or JSON file. Any flag, such as --top, is also a key there (top: 5) and a variable (PATCHTRACE_TOP=5)."`
	LogLevel  string           `placeholder:"LEVEL" enum:",debug,info,warn,error" default:"" help:"Least level to log: debug, info, warn or error. Default: info for serve, otherwise warn."`
	LogFormat string           `placeholder:"FORMAT" enum:"text,json" default:"text" help:"Form of logs: text or json. Default: ${default}."`
	Quiet     bool             `short:"q" help:"Show no progress."`
	Version   kong.VersionFlag `help:"Print the version."`

	Serve        serveCommand   `cmd:"" help:"Watch the feeds, and publish ranked fix commits on NATS."`
	Trace        traceCommand   `cmd:"" help:"Rank the commits that may have fixed advisories, with no daemon."`
	Check        checkCommand   `cmd:"" help:"Say whether a folder, a tag or a branch has the flaws of advisories."`
	Patch        patchCommand   `cmd:"" help:"Print an advisory's fix for git am."`
	Index        indexCommand   `cmd:"" help:"Bring a repository's index up to date."`
	Submit       submitCommand  `cmd:"" help:"Hand advisories to a running daemon."`
	Results      resultsCommand `cmd:"" help:"Print a running daemon's results."`
	Backup       backupCommand  `cmd:"" help:"Save a running daemon's records, verdicts and results to a file."`
	Restore      restoreCommand `cmd:"" help:"Give a running daemon what a backup has and it lacks."`
	Health       healthCommand  `cmd:"" help:"Ask a running daemon whether it is ready."`
	Eval         evalCommand    `cmd:"" help:"Measure the ranking on cases whose fixes are known."`
	Learn        learnCommand   `cmd:"" help:"Learn a catalog of products from public advisory records."`
	PrintVersion versionCommand `cmd:"" name:"version" help:"Print the version."`
}

func main() {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop) // a second signal ends the process at once
	os.Exit(run(ctx, os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
}

// usageError is a mistake in the flags, the variables or the config file.
type usageError struct{ error }

func (e usageError) Unwrap() error { return e.error }

// errReported ends a command that has already said what failed.
var errReported = errors.New("some input failed")

func run(ctx context.Context, args []string, stdin io.Reader, stdout, stderr io.Writer) int {
	c := newConsole(stdin, stdout, stderr)
	command, err := parse(args, c)
	if command != nil && err == nil {
		command.BindTo(ctx, (*context.Context)(nil))
		err = command.Run(c)
	}
	c.endProgress()
	switch {
	case err == nil:
		return exitDone
	case errors.Is(err, errVulnerable):
		return exitVulnerable
	case errors.As(err, new(usageError)):
		c.say("%v\nRun \"%s --help\" for usage.", err, commandName(command))
		return exitUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		c.say("interrupted")
	case !errors.Is(err, errReported):
		c.say("%v", err)
	}
	return exitFailed
}

// answered is the panic by which kong stops once it has printed help or the version.
type answered struct{}

// parse reads the settings and sets up the console by them. It returns neither
// a command nor an error if only help was wanted.
func parse(args []string, c *console) (command *kong.Context, err error) {
	defer func() {
		if p := recover(); p != nil && p != (answered{}) {
			panic(p)
		}
	}()
	var line commandLine
	parser := newParser(&line, kong.Writers(c.stdout, c.logs()), kong.Exit(func(int) { panic(answered{}) }))
	switch {
	case len(args) == 0:
		parser.Stdout = c.logs()
		usage, _ := kong.Trace(parser, nil) // no arguments, so no errors
		return nil, usageError{errors.Join(usage.PrintUsage(false), errors.New("a command is required"))}
	case args[0] == "help":
		args = append(args[1:len(args):len(args)], "--help")
	}
	command, err = parser.Parse(args)
	var wrong *kong.ParseError
	if errors.As(err, &wrong) {
		command = wrong.Context
	}
	if command != nil {
		c.hide(secrets(command)...)
	}
	if err != nil {
		return command, usageError{err}
	}

	level := slog.LevelWarn
	if command.Selected().Name == "serve" {
		level = slog.LevelInfo
	}
	if err := level.UnmarshalText([]byte(cmp.Or(line.LogLevel, level.String()))); err != nil {
		return command, usageError{err}
	}
	c.configure(level, line.LogFormat == "json", line.Quiet)
	return command, nil
}

func newParser(line *commandLine, options ...kong.Option) *kong.Kong {
	return kong.Must(line, append(options,
		kong.Name("patchtrace"),
		kong.Description("Find the commits that fixed security advisories."),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, WrapUpperBound: 120}),
		kong.Resolvers(&settings{}),
		kong.PostBuild(ignoreCase),
		defaults(),
	)...)
}

func commandName(command *kong.Context) string {
	if command == nil || command.Selected() == nil {
		return "patchtrace"
	}
	return fmt.Sprint("patchtrace ", command.Selected().Path())
}
