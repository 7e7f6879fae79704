package patchtrace_test

import (
	"log"
	"os"
	"os/exec"
	"path/filepath"
)

// wikiProject makes a small repository and an empty data folder. Examples have
// no testing.T, so it cannot use gittest.
func wikiProject() (repo, data string, remove func()) {
	root, err := os.MkdirTemp("", "patchtrace-example")
	must(err)
	repo = filepath.Join(root, "wiki")
	must(os.Mkdir(repo, 0o700))

	git := func(args ...string) {
		command := exec.Command("git", append([]string{"-c", "user.name=Example", "-c", "user.email=example@example.org"}, args...)...)
		command.Dir = repo
		command.Env = append(os.Environ(), "GIT_CONFIG_GLOBAL="+os.DevNull, "GIT_CONFIG_NOSYSTEM=1")
		must(command.Run())
	}
	commit := func(message, file, text string) {
		must(os.WriteFile(filepath.Join(repo, file), []byte(text), 0o600))
		git("add", file)
		git("commit", "-m", message)
	}
	git("init")
	commit("Add comments", "comment.go", "func renderAuthor(c Comment) string {\n\treturn c.Author\n}\n")
	commit("Add a search box", "search.go", "func search(words []string) []Page {\n\treturn index.Find(words)\n}\n")
	git("tag", "v1.0.0")
	commit("Escape the author of a comment", "comment.go", "func renderAuthor(c Comment) string {\n\treturn html.EscapeString(c.Author)\n}\n")
	commit("Add a dark theme", "theme.css", "body.dark { background: black }\n")
	git("tag", "v1.0.1")
	return repo, filepath.Join(root, "data"), func() { must(os.RemoveAll(root)) }
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
