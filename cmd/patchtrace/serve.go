package main

import (
	"context"
	"errors"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/advisory"
	"github.com/patchtrace/patchtrace/daemon"
	"github.com/patchtrace/patchtrace/feeds"
)

type serveCommand struct {
	Role []string `placeholder:"ROLE" help:"What this process does: poll, index, rank, notify or web. Default: all."`

	Listen    string   `group:"HTTP" placeholder:"ADDR" default:"${listen}" help:"The review page, the API, health and metrics; or off. Default: ${default}."`
	Token     string   `group:"HTTP" placeholder:"TOKEN" secret:"" help:"Required for writes. Beyond loopback there are none without it."`
	HTTPHost  []string `group:"HTTP" name:"http-host" placeholder:"NAME" help:"Further names under which the page may be reached."`
	PublicURL string   `group:"HTTP" name:"public-url" placeholder:"URL" help:"Where users reach the page. Chat messages link to it."`

	NATS         natsFlags `embed:""`
	NATSListen   string    `group:"NATS" name:"nats-listen" placeholder:"ADDR" default:"${nats_listen}" help:"The embedded server, or off. Default: ${default}."`
	NATSReplicas int       `group:"NATS" name:"nats-replicas" placeholder:"N" help:"Copies of each stream in a cluster. Default: 1, or what the streams have."`

	Feeds              feedFlags `embed:""`
	Lookback           duration  `group:"Feeds" placeholder:"TIME" default:"${lookback}" help:"How far back a first start reads. Default: ${default}."`
	MaxAge             duration  `group:"Feeds" placeholder:"TIME" help:"Pass over edits of unknown advisories that are older than this. Default: none."`
	Schedule           string    `group:"Schedule" placeholder:"SPEC" default:"${schedule}" help:"Cron spec of every poll. Default: ${default}."`
	MITRESchedule      string    `group:"Schedule" name:"mitre-schedule" placeholder:"SPEC" help:"MITRE's own."`
	NVDSchedule        string    `group:"Schedule" name:"nvd-schedule" placeholder:"SPEC" help:"NVD's own."`
	GitHubSchedule     string    `group:"Schedule" name:"github-schedule" placeholder:"SPEC" help:"GitHub's own."`
	RepositorySchedule string    `group:"Schedule" placeholder:"SPEC" help:"That of the repositories of open advisories."`
	FollowFor          duration  `group:"Schedule" placeholder:"TIME" default:"${follow_for}" help:"How long new commits and tags may revise an answer. Default: ${default}."`

	SBOM []string `group:"Repositories" name:"sbom" type:"path" sep:"none" placeholder:"FILE" help:"Follow the packages of a CycloneDX or SPDX file in JSON, which is read again when it changes. Repeatable."`

	Chat           []string `group:"Chat" sep:"none" placeholder:"KIND=URL" secret:"" help:"Announce answers to slack, discord, mattermost or a webhook. Repeatable."`
	ChatStatus     []string `group:"Chat" placeholder:"STATUS" help:"The statuses to announce. Default: linked,found,confirmed."`
	ChatSeverity   string   `group:"Chat" placeholder:"LEVEL" help:"The least severity to announce: low, medium, high or critical. Default: any."`
	ChatRepository []string `group:"Chat" placeholder:"PATTERN" help:"The repositories to announce, such as github.com/apache. Default: all."`
	ChatVersions   string   `group:"Chat" placeholder:"WHICH" enum:"affected,all" default:"affected" help:"Of a package's advisories, announce those by which the version in use is or may be affected, or all. Default: ${default}."`
	ChatUnfixed    bool     `group:"Chat" help:"Also announce an advisory that may affect a version in use and has no known fix."`
	ChatSecret     string   `group:"Chat" placeholder:"KEY" secret:"" help:"Signs the requests of webhook sinks."`

	IndexWorkers int      `group:"Work" placeholder:"N" default:"${index_workers}" help:"Repositories updated at once in each lane. Default: ${default}."`
	RankWorkers  int      `group:"Work" placeholder:"N" help:"Advisories ranked at once in each lane. Default: the number of CPUs."`
	Attempts     int      `group:"Work" placeholder:"N" default:"${attempts}" help:"Tries before a result is failed. Default: ${default}."`
	RetryDelay   duration `group:"Work" placeholder:"TIME" default:"${retry_delay}" help:"The wait after a first failure; each later one is three times longer. Default: ${default}."`
	LeaseTTL     duration `group:"Work" name:"lease-ttl" placeholder:"TIME" default:"${lease_ttl}" help:"How long a dead worker's work waits. Fixed at the first start. Default: ${default}."`

	Tracer tracerFlags `embed:""`
}

func (serveCommand) Help() string {
	return `Watches MITRE, NVD and GitHub, and publishes each advisory's result on NATS, at patchtrace.results.ID. With no flags it embeds a NATS server and serves a review page on loopback. ` + feeds.NVDNotice
}

func (cmd *serveCommand) Run(ctx context.Context, c *console) error {
	config, err := cmd.config()
	if err != nil {
		return err
	}
	config.Logger = c.log
	defer keepMemoryLow(ctx)()
	warnOfWatches(c.log, config.Tracer.Clones)
	warnOfChatRepositories(c.log, cmd.ChatRepository)
	d, err := daemon.Start(ctx, config)
	if err != nil {
		return err
	}
	select {
	case <-ctx.Done():
		c.log.Info("stopping")
	case err = <-d.Failed():
	}
	return errors.Join(err, d.Close())
}

// config returns a usageError if the flags cannot work.
func (cmd *serveCommand) config() (daemon.Config, error) {
	options, err := cmd.Tracer.options()
	if err == nil {
		_, err = cmd.Feeds.open()
	}
	if err != nil {
		return daemon.Config{}, err
	}
	f := cmd.Feeds
	config := daemon.Config{
		Tracer: options, Roles: cmd.Role,
		Listen: cmd.Listen, Token: cmd.Token, Hosts: cmd.HTTPHost, PublicURL: strings.TrimSpace(cmd.PublicURL),
		NATS: cmd.NATS.settings(), NATSListen: cmd.NATSListen, Replicas: cmd.NATSReplicas,
		MITRE:    daemon.Feed{URL: f.MITREURL, Schedule: cmd.MITRESchedule, Disabled: f.off(advisory.MITRE)},
		NVD:      daemon.Feed{URL: f.NVDURL, Key: f.NVDKey, Schedule: cmd.NVDSchedule, Disabled: f.off(advisory.NVD)},
		GitHub:   daemon.Feed{URL: f.GitHubURL, Key: f.GitHubToken, Schedule: cmd.GitHubSchedule, Disabled: f.off(advisory.GitHub)},
		Schedule: cmd.Schedule, RepositorySchedule: cmd.RepositorySchedule,
		Lookback: time.Duration(cmd.Lookback), MaxAge: time.Duration(cmd.MaxAge), FollowFor: time.Duration(cmd.FollowFor),
		Chat: cmd.chat(), SBOMs: cmd.SBOM,
		IndexWorkers: cmd.IndexWorkers, RankWorkers: cmd.RankWorkers, Attempts: cmd.Attempts,
		RetryDelay: time.Duration(cmd.RetryDelay), LeaseTTL: time.Duration(cmd.LeaseTTL),
	}
	if err := config.Validate(); err != nil {
		return config, usageError{err}
	}
	return config, nil
}

func (cmd *serveCommand) chat() daemon.Chat {
	return daemon.Chat{
		Sinks:        cmd.Chat,
		Statuses:     cmd.ChatStatus,
		Severity:     cmd.ChatSeverity,
		Repositories: cmd.ChatRepository,
		Secret:       cmd.ChatSecret,
		Versions:     cmd.ChatVersions,
		Unfixed:      cmd.ChatUnfixed,
	}
}
