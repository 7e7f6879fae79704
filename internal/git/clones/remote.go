package clones

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"regexp"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"
	"github.com/go-git/go-git/v5/plumbing/format/pktline"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/capability"
	"github.com/go-git/go-git/v5/plumbing/protocol/packp/sideband"
)

const (
	service       = "git-upload-pack"
	listingPath   = "/info/refs"
	maxRedirects  = 10
	downloadStage = "download (MiB)"
)

// remote is one conversation with a git server; see gitprotocol-http(5).
// go-git writes and reads the messages, but does not send them: its client
// never asks for multi_ack, without which Azure DevOps refuses a download.
type remote struct {
	*guard
	// listed is the repository's URL after redirects.
	listed *url.URL
	adv    *packp.AdvRefs
}

// request sends body to a download's address, or without one asks for a listing.
func (r *remote) request(ctx context.Context, method, address string, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, method, address, body)
	if err != nil {
		return nil, err
	}
	req.Header.Set("User-Agent", capability.DefaultAgent())
	req.Header.Set("Accept", "*/*")
	if method == http.MethodPost {
		req.Header.Set("Accept", "application/x-"+service+"-result")
		req.Header.Set("Content-Type", "application/x-"+service+"-request")
	}
	client := http.Client{Transport: r.guard, CheckRedirect: checkRedirect}
	resp, err := client.Do(req)
	if urlErr, ok := errors.AsType[*url.Error](err); ok {
		return nil, urlErr.Err // the URL may be a redirect's, with a token in it
	}
	if err != nil {
		return nil, err
	}
	if resp.StatusCode != http.StatusOK {
		_ = resp.Body.Close()
		return nil, httpError(resp.StatusCode)
	}
	return resp, nil
}

// checkRedirect follows only a listing, as git does, and only to another listing.
func checkRedirect(next *http.Request, via []*http.Request) error {
	switch {
	case via[0].Method != http.MethodGet:
		return errors.New("the download was redirected")
	case len(via) > maxRedirects:
		return errors.New("too many redirects")
	case !strings.HasSuffix(next.URL.Path, listingPath):
		return errors.New("redirected to a page that is no repository, such as a sign-in page")
	}
	return nil
}

// list asks for the remote's refs, once.
func (r *remote) list(ctx context.Context) error {
	if r.adv != nil {
		return nil
	}
	resp, err := r.request(ctx, http.MethodGet, bare(r.src.remote)+listingPath+"?service="+service, nil)
	if err != nil {
		return err
	}
	defer func() { _ = resp.Body.Close() }()
	answered := resp.Request.URL
	r.listed = &url.URL{Scheme: answered.Scheme, Host: answered.Host, Path: strings.TrimSuffix(answered.Path, listingPath)}
	r.adv, err = readListing(resp.Body)
	if err != nil {
		return fmt.Errorf("read the list of branches: %w", r.serverError(err))
	}
	return nil
}

// What servers that do not speak git's "smart" protocol begin a listing with.
var (
	dumbListing = regexp.MustCompile(`^[0-9a-f]{40}\t`)
	webPage     = regexp.MustCompile(`^\s*<`)
)

func readListing(body io.Reader) (*packp.AdvRefs, error) {
	const sniffed = 64
	buffered := bufio.NewReader(body)
	start, _ := buffered.Peek(sniffed) // Decode meets the same error
	switch {
	case dumbListing.Match(start):
		return nil, fmt.Errorf("%w: the server offers only git's dumb HTTP protocol, which takes a request for each "+
			"loose object; copy the repository with `git clone --mirror`, and name the copy with --mirror", ErrRefused)
	case webPage.Match(start):
		return nil, errors.New("the server sent a web page")
	}
	adv := packp.NewAdvRefs()
	err := adv.Decode(buffered)
	if errors.Is(err, packp.ErrEmptyAdvRefs) {
		return packp.NewAdvRefs(), nil
	}
	if err != nil {
		return nil, err
	}
	return adv, nil
}

// serverError recognises throttling in what a server says within the protocol.
func (r *remote) serverError(err error) error {
	said, ok := errors.AsType[*pktline.ErrorLine](err)
	if !ok {
		return err
	}
	if throttlingWords.MatchString(said.Text) {
		return r.network.hosts.pause(plainHost(r.listed.Host), "")
	}
	return fmt.Errorf("the server says %.200q", said.Text)
}

// key is the key of the address that answered. A clone holds only what that
// address sent, so a redirect cannot put commits into another's clone.
func (r *remote) key() string {
	if r.src.mirrored {
		return r.src.key
	}
	return keyOf(bare(r.listed))
}

// download saves a pack of at most limit bytes at path.
func (r *remote) download(ctx context.Context, path string, wants, haves []plumbing.Hash, limit int64) error {
	req := packp.NewUploadPackRequestFromCapabilities(r.adv.Capabilities)
	req.Wants = wants
	req.Haves = haves
	if req.IsEmpty() { // nothing but ancestors, as after a reset
		return os.WriteFile(path, packHeader(0), 0o600)
	}
	message, err := r.encode(req)
	if err != nil {
		return err
	}
	resp, err := r.request(ctx, http.MethodPost, bare(r.listed)+"/"+service, message)
	if err != nil {
		return fmt.Errorf("ask for commits: %w", err)
	}
	defer func() { _ = resp.Body.Close() }()
	reply := packp.NewUploadPackResponse(req)
	if err := reply.Decode(resp.Body); err != nil {
		return fmt.Errorf("ask for commits: %w", r.serverError(err))
	}
	r.network.hosts.get(plainHost(r.listed.Host)).served()
	return r.save(path, packOf(reply, req.Capabilities), limit)
}

// encode writes the whole negotiation as one message.
func (r *remote) encode(req *packp.UploadPackRequest) (io.Reader, error) {
	req.Capabilities.Delete(capability.ThinPack) // a stored pack must hold its deltas' bases
	if r.adv.Capabilities.Supports(capability.NoProgress) {
		if err := req.Capabilities.Set(capability.NoProgress); err != nil {
			return nil, err
		}
	}
	var message bytes.Buffer
	err := errors.Join(
		req.UploadRequest.Encode(&message),
		req.UploadHaves.Encode(&message, false),
		pktline.NewEncoder(&message).EncodeString("done\n"),
	)
	return &message, err
}

// packOf takes the pack out of the channels that a reply may be split into.
func packOf(reply io.Reader, asked *capability.List) io.Reader {
	switch {
	case asked.Supports(capability.Sideband64k):
		return sideband.NewDemuxer(sideband.Sideband64k, reply)
	case asked.Supports(capability.Sideband):
		return sideband.NewDemuxer(sideband.Sideband, reply)
	}
	return reply
}

func (r *remote) save(path string, pack io.Reader, limit int64) error {
	const mebibyte = 1 << 20
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	pack = io.LimitReader(pack, limit+1)
	var size int64
	for done := 1; ; done++ {
		n, err := io.CopyN(file, pack, mebibyte)
		size += n
		switch {
		case size > limit:
			return fmt.Errorf("%w: over %.6g MiB (see --max-repo-size)", ErrTooLarge, float64(r.options.MaxSize)/mebibyte)
		case errors.Is(err, io.EOF):
			r.options.Progress(r.src.shown, downloadStage, done, done)
			return file.Close()
		case err != nil:
			return fmt.Errorf("download: %w", r.serverError(err))
		}
		r.options.Progress(r.src.shown, downloadStage, done, 0)
	}
}
