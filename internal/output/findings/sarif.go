package findings

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"

	"github.com/patchtrace/patchtrace/result"
)

const sarifSchema = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"

// scores stand for the severities. Code scanning sorts alerts by them.
var scores = map[string]string{"low": "2.0", "medium": "5.5", "high": "8.0", "critical": "9.5"}

// Square brackets would form a link in a message.
var plainText = strings.NewReplacer("[", `\[`, "]", `\]`)

type object = map[string]any

// SARIF writes a SARIF 2.1.0 log. Each vulnerable finding is an error. An
// unknown one is for review if it has a place, and otherwise a notification,
// since code scanning refuses a result with none. complete is false if any input failed.
func SARIF(found []result.Finding, complete bool) ([]byte, error) {
	rules := []object{}
	results := []object{}
	notifications := []object{}
	for i, f := range found {
		rules = append(rules, sarifRule(f))
		switch {
		case f.State == result.Fixed || f.State == result.NotAffected:
		case len(f.Evidence) > 0:
			results = append(results, sarifResult(f, i))
		default:
			notifications = append(notifications, object{"level": "warning", "message": text(sentence(f))})
		}
	}
	run := object{
		"tool":        object{"driver": object{"name": tool, "rules": rules}},
		"invocations": []object{{"executionSuccessful": complete, "toolExecutionNotifications": notifications}},
		"results":     results,
	}
	return encode(object{"$schema": sarifSchema, "version": "2.1.0", "runs": []object{run}})
}

func sarifRule(f result.Finding) object {
	properties := object{"tags": []string{"security"}}
	if score, ok := scores[f.Severity]; ok {
		properties["security-severity"] = score
	}
	description := text(cmp.Or(f.Summary, f.ID))
	return object{
		"id":               f.ID,
		"shortDescription": description,
		"fullDescription":  description,
		"help":             text(Remedy(f)),
		"properties":       properties,
	}
}

func sarifResult(f result.Finding, rule int) object {
	related := []object{}
	for i, place := range f.Evidence[1:] {
		location := sarifLocation(place)
		location["id"] = i + 1
		related = append(related, location)
	}
	r := object{
		"ruleId":           f.ID,
		"ruleIndex":        rule,
		"kind":             "review",
		"level":            "none",
		"message":          text(sentence(f)),
		"locations":        []object{sarifLocation(f.Evidence[0])},
		"relatedLocations": related,
	}
	if f.State == result.Vulnerable {
		r["kind"] = "fail"
		r["level"] = "error"
		r["message"] = text(sentence(f) + " " + Remedy(f))
	}
	return r
}

func sarifLocation(p result.Place) object {
	start := max(p.Line, 1)
	return object{
		"message": text(p.Kind + " code"),
		"physicalLocation": object{
			"artifactLocation": object{"uri": (&url.URL{Path: p.Path}).String(), "uriBaseId": "%SRCROOT%"},
			"region":           object{"startLine": start, "endLine": max(p.EndLine, start)},
		},
	}
}

func sentence(f result.Finding) string { return fmt.Sprintf("%s, %s: %s.", f.ID, f.State, f.Reason) }

func text(s string) object { return object{"text": plainText.Replace(s)} }
