package embedding

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/patchtrace/patchtrace/internal/retry"
)

// hubName matches OWNER/MODEL with an optional @REVISION. No part starts with a
// dot, so each is safe as a folder's name.
var hubName = regexp.MustCompile(`^(\w[\w.-]*)/(\w[\w.-]*)(?:@(\w[\w.-]*))?$`)

// hub reads one model's files from Hugging Face.
type hub struct {
	model, revision, token string
	endpoint               *url.URL
}

// download returns the folder of a Hugging Face model. It asks only once, so
// the vectors do not change under a running installation.
func download(ctx context.Context, o Options) (_ string, err error) {
	parts := hubName.FindStringSubmatch(o.Source)
	owner, name, revision := parts[1], parts[2], cmp.Or(parts[3], "main")
	userCache, cacheErr := os.UserCacheDir()
	if o.CacheDir == "" {
		if cacheErr != nil {
			return "", cacheErr
		}
		o.CacheDir = filepath.Join(userCache, "patchtrace", "models")
	}
	dir := filepath.Join(o.CacheDir, owner, revision, name)
	if _, err := os.Stat(dir); err == nil {
		return dir, nil
	}
	if slices.Contains([]string{"1", "true", "yes", "on"}, strings.ToLower(os.Getenv("HF_HUB_OFFLINE"))) {
		return "", errors.New("there is no such folder, and HF_HUB_OFFLINE forbids a download")
	}
	h := &hub{model: owner + "/" + name, revision: revision, token: hubToken()}
	if h.endpoint, err = url.Parse(cmp.Or(os.Getenv("HF_ENDPOINT"), "https://huggingface.co")); err != nil {
		return "", errors.New("HF_ENDPOINT is not a URL")
	}
	if o.Logger != nil {
		o.Logger.Info("downloading the embedder", "model", o.Source, "to", dir)
	}
	if err := h.install(ctx, dir); err != nil {
		return "", fmt.Errorf("there is no such folder, and the download from %s failed: %w", h.endpoint.Host, err)
	}
	return dir, nil
}

// hubToken looks where Hugging Face's own client does.
func hubToken() string {
	home, _ := os.UserHomeDir()
	cache := cmp.Or(os.Getenv("XDG_CACHE_HOME"), filepath.Join(home, ".cache"))
	saved, _ := os.ReadFile(filepath.Join(cmp.Or(os.Getenv("HF_HOME"), filepath.Join(cache, "huggingface")), "token"))
	return strings.TrimSpace(cmp.Or(os.Getenv("HF_TOKEN"), string(saved)))
}

// install makes dir appear whole and sound, or not at all.
func (h *hub) install(ctx context.Context, dir string) error {
	if err := os.MkdirAll(filepath.Dir(dir), 0o755); err != nil {
		return err
	}
	staging, err := os.MkdirTemp(filepath.Dir(dir), ".download-")
	if err != nil {
		return err
	}
	defer func() { _ = os.RemoveAll(staging) }()

	// A transformer has the same files, and may be gigabytes.
	var config struct {
		Layers int `json:"num_hidden_layers"`
	}
	if err := h.get(ctx, "config.json", staging); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if data, err := os.ReadFile(filepath.Join(staging, "config.json")); err == nil && json.Unmarshal(data, &config) == nil && config.Layers > 0 {
		return errNotStatic
	}
	for _, folder := range []string{"", nestedFolder} {
		if err = h.get(ctx, path.Join(folder, tensorFile), staging); err == nil {
			err = h.get(ctx, path.Join(folder, tokenizerFile), staging)
		}
		if !errors.Is(err, fs.ErrNotExist) {
			break
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("it has no model of that name with a %s and a %s", tensorFile, tokenizerFile)
	} else if err != nil {
		return err
	}
	if _, err := readModel2Vec(staging); err != nil {
		return err
	}
	if err := os.Rename(staging, dir); !errors.Is(err, fs.ErrExist) { // else another process was first
		return err
	}
	return nil
}

// pin keeps later files to the commit of the first.
func (h *hub) pin(response *http.Response) {
	h.revision = cmp.Or(response.Header.Get("X-Repo-Commit"), h.revision)
}

func (h *hub) redirect(next *http.Request, via []*http.Request) error {
	if h.pin(next.Response); next.URL.Host != h.endpoint.Host || next.URL.Scheme != h.endpoint.Scheme {
		next.Header.Del("Authorization")
	}
	if len(via) >= 10 {
		return errors.New("too many redirects")
	}
	return nil
}

// get saves one of the model's files in dir, under its base name.
func (h *hub) get(ctx context.Context, file, dir string) error {
	client := http.Client{CheckRedirect: h.redirect, Timeout: time.Hour}
	return retry.Do(ctx, func() error {
		request, err := http.NewRequestWithContext(ctx, http.MethodGet, h.endpoint.JoinPath(h.model, "resolve", h.revision, file).String(), nil)
		if err != nil {
			return err
		}
		if h.token != "" {
			request.Header.Set("Authorization", "Bearer "+h.token)
		}
		response, err := client.Do(request)
		if err != nil {
			return cmp.Or(errors.Unwrap(err), err) // without the URL, which may be signed
		}
		defer func() { _ = response.Body.Close() }()
		h.pin(response)
		refusal := fmt.Errorf("%s: status %d", file, response.StatusCode)
		switch status := response.StatusCode; {
		case status == http.StatusOK:
			return save(filepath.Join(dir, path.Base(file)), response.Body)
		case status == http.StatusNotFound:
			return fs.ErrNotExist
		case status == http.StatusUnauthorized, status == http.StatusForbidden:
			return fmt.Errorf("%w (check the name; a private model needs HF_TOKEN)", refusal)
		case status == http.StatusTooManyRequests, status >= 500:
			return retry.Later(refusal, response.Header.Get("Retry-After"))
		}
		return refusal
	})
}

func save(name string, body io.Reader) error {
	file, err := os.Create(name)
	if err != nil {
		return err
	}
	if _, err = io.Copy(file, body); errors.Is(err, io.ErrUnexpectedEOF) {
		err = retry.Later(err, "")
	}
	return cmp.Or(err, file.Sync(), file.Close())
}
