package query

import (
	"regexp"
	"slices"
	"strings"

	"github.com/patchtrace/patchtrace/internal/text/token"
)

// weakness is a kind of flaw: how advisories name it, how commit messages do,
// and what its fixes tend to write.
type weakness struct {
	cwes          []string
	pattern       *regexp.Regexp
	names, remedy []token.Term
}

func compileWeaknesses() []weakness {
	rows := [][4]string{
		{"79 80 83 116", `xss|cross.site.script|web script|html inject|script inject|page generation`, "xss scripting injection", "escape sanitize sanitizer html encode purify dompurify innerhtml markup csp javascript safe"},
		{"352", `csrf|xsrf|cross.site.request`, "csrf xsrf forgery", "token post crumb samesite origin referer requirepost"},
		{"918", `ssrf|server.side.request`, "ssrf forgery", "url host localhost loopback private internal address allowlist whitelist redirect scheme"},
		{"611 776 827", `xxe|external entit|entity expansion|billion laughs`, "xxe entity", "doctype dtd external xml parser feature secure sax defusedxml"},
		{"22 23 24 29 35 36 59 73", `traversal|zip.?slip|symlink|symbolic link|outside (?:of )?the .{0,30}(?:director|folder)|file inclusion|arbitrary files?`, "traversal slip symlink", "path canonical normalize clean realpath abspath basename absolute relative outside directory filename startswith"},
		{"89 564 943", `sql.?inject|sqli\b`, "sql injection sqli", "escape quote parameter bind prepared query statement"},
		{"77 78 88", `command.inject|shell.inject|argument.inject|os command|arbitrary (?:\w+ )?commands`, "injection command shell", "escape quote sanitize exec spawn argument subprocess shlex"},
		{"94 95 917 1336 470", `code.inject|code execution|execute arbitrary|\brce\b|template inject|sandbox`, "rce injection sandbox execution", "eval restrict block blacklist whitelist allowlist unsafe expression disallow"},
		{"502", `deserializ|unserializ|gadget|pickle|unmarshal`, "deserialization gadget", "class whitelist blacklist allowlist block trusted filter safe yaml pickle serializable"},
		{"1321 915", `prototype.pollut|__proto__`, "prototype pollution", "proto constructor hasownproperty key create null"},
		{"1333 185", `redos|regular expression|backtrack|regex`, "redos regex backtracking", "regexp pattern catastrophic exponential quadratic length"},
		{"400 770 789 405 409", `denial.of.service|\bdos\b|exhaust|resource consumption|out.of.memory|without limits`, "dos denial exhaustion oom", "limit max maximum size length exceed large bound timeout memory"},
		{"835 834 674", `infinite|endless|recursion|stack.?overflow`, "infinite loop recursion overflow", "depth limit max nested break eof"},
		{"476 248 617 369 754 755", `null.pointer|nil.pointer|panic|segfault|segmentation|crash|by zero|uncaught|assertion`, "crash panic segfault npe", "null nil check empty zero error catch invalid"},
		{"119 120 121 122 125 787 129 131", `buffer.over|out.of.bounds|over.?read|heap.{0,12}overflow|memory corruption`, "overflow oob bounds overrun", "buffer length size check index fuzz truncate"},
		{"190 191 680 681", `integer.(?:over|under)flow|wraparound`, "overflow underflow integer", "max checked cast size range"},
		{"415 416 401 404 772", `use.after.free|double.free|memory leak`, "uaf free leak", "release close lifetime reference dangling unsound"},
		{"362 367 366", `race condition|toctou|concurren`, "race concurrent", "lock mutex atomic synchronized thread"},
		{"601", `open.redirect|untrusted site|redirect users`, "redirect", "url next safe host relative scheme slash location"},
		{"93 113 117 444 436", `smuggl|crlf|response splitting|header inject|log inject`, "smuggling crlf injection splitting", "header newline chunked transfer encoding content length invalid reject strict whitespace"},
		{"862 863 285 284 269 264 266 639 648 732 276 280 283 1220", `permission|authoriz|access.control|privilege|idor|access restriction`, "permission authorization privilege access", "check admin owner role forbidden deny unauthorized acl restrict"},
		{"287 288 290 294 303 305 306", `authentication bypass|bypass authentication|improper authentication|unauthenticated|impersonat|spoof`, "authentication bypass auth", "login verify token password credential session require"},
		{"200 201 209 212 359 497 532 538 668 522 312 256", `disclos|exposure|sensitive (?:information|data)|leak|plain.?text|clear.?text|unencrypted`, "leak disclosure expose sensitive", "hide mask redact secret password log private encrypt remove"},
		{"203 204 208 385", `timing|constant.time|discrepancy|enumerat|side.channel`, "timing enumeration", "constant compare equal exist generic message digest"},
		{"295 297 300 319", `certificate|man.in.the.middle|mitm|hostname verif`, "certificate tls ssl mitm", "verify hostname trust validation https insecure"},
		{"345 347 354", `signature`, "signature", "verify algorithm digest key signed"},
		{"326 327 328 330 331 338 916 321 798", `random|entropy|weak (?:hash|cipher|encrypt|crypt)|hard.?coded|predictable`, "random weak entropy", "secure crypto secret generate hash salt"},
		{"384 613", `session.fixation|session.expir|invalidat`, "session fixation", "invalidate expire logout regenerate revoke cookie"},
		{"614 1004 1275", `cookie`, "cookie", "secure httponly samesite"},
		{"307 799 521", `brute.?force|rate.?limit|excessive authentication|weak password|password requirements`, "brute ratelimit", "rate limit attempt throttle captcha password complexity"},
		{"434", `unrestricted.{0,20}upload|file upload`, "upload", "extension mime type allowed file"},
		{"1021", `clickjack|ui layers`, "clickjacking", "frame options ancestors header"},
		{"377 378 379", `temporary (?:file|director)|temp (?:file|dir)`, "temporary temp", "tmp permission mkstemp createtempfile"},
		{"346 942", `cors\b|cross.origin|origin validation|rebinding`, "cors origin", "host header allowed"},
		{"1236", `csv inject|formula`, "csv formula injection", "escape export"},
		{"20", `input validation`, "validation", "validate check invalid reject"},
	}
	weaknesses := make([]weakness, len(rows))
	for i, row := range rows {
		weaknesses[i] = weakness{strings.Fields(row[0]), regexp.MustCompile(row[1]), token.Terms(row[2]), token.Terms(row[3])}
	}
	return weaknesses
}

func (r *Reader) readWeakness(q *Query, cwes []string) {
	text := strings.ToLower(q.Text[:min(len(q.Text), 1200)])
	for _, w := range r.weaknesses {
		listed := slices.ContainsFunc(cwes, func(cwe string) bool { return slices.Contains(w.cwes, strings.TrimPrefix(cwe, "CWE-")) })
		if listed || w.pattern.MatchString(text) {
			q.Weakness, q.Remedy = append(q.Weakness, w.names...), append(q.Remedy, w.remedy...)
		}
	}
	for _, terms := range []*[]token.Term{&q.Weakness, &q.Remedy} {
		slices.Sort(*terms)
		*terms = slices.Compact(*terms)
	}
}
