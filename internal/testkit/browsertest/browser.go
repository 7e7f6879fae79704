// Package browsertest drives a real Chromium in tests. Every method waits for
// its element, across page loads, and fails the test if it never comes.
package browsertest

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

// patience is generous because test machines can be very busy.
const patience = 90 * time.Second

const (
	laptopWidth  = 1440
	laptopHeight = 900
)

// Browser is one tab of a headless Chromium.
type Browser struct {
	t   testing.TB
	ctx context.Context
}

// Start launches Chromium until the test ends. Without one on PATH it skips
// the test, or fails it if PATCHTRACE_TEST_REQUIRE lists chromium.
func Start(t testing.TB) *Browser {
	t.Helper()
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		if found, err := exec.LookPath(name); err == nil {
			path = found
			break
		}
	}
	if path == "" {
		if slices.Contains(strings.Split(os.Getenv("PATCHTRACE_TEST_REQUIRE"), ","), "chromium") {
			t.Fatal("chromium is required, but is not on PATH")
		}
		t.Skip("chromium is not on PATH")
	}
	options := append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(path), chromedp.WindowSize(laptopWidth, laptopHeight), chromedp.DisableGPU, chromedp.WSURLReadTimeout(patience),
		// Chromium refuses to run its sandbox as root.
		chromedp.Flag("no-sandbox", os.Geteuid() == 0),
		chromedp.Flag("disable-background-networking", true), chromedp.Flag("disable-component-update", true),
		chromedp.Flag("disable-sync", true), chromedp.Flag("disable-quic", true), chromedp.Flag("no-proxy-server", true),
		// Starting a process costs more than any page.
		chromedp.Flag("process-per-site", true),
		chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"))
	ctx, stop := chromedp.NewExecAllocator(context.Background(), options...)
	t.Cleanup(stop)
	ctx, closeTab := chromedp.NewContext(ctx)
	t.Cleanup(closeTab)
	// The browser lives as long as the context of its first action.
	if err := chromedp.Do(ctx, chromedp.Navigate("about:blank")); err != nil {
		t.Fatalf("start %s: %v", path, err)
	}
	return &Browser{t, ctx}
}

// For lends the same window to a subtest, and afterwards leaves it blank and as it was sized.
func (b *Browser) For(t testing.TB) *Browser {
	lent := &Browser{t, b.ctx}
	t.Cleanup(func() {
		lent.Eval(`location.host && sessionStorage.clear()`)
		lent.Open("about:blank")
		lent.Resize(laptopWidth, laptopHeight)
	})
	return lent
}

// Window opens another window of the same browser, until a test ends.
func (b *Browser) Window(t testing.TB) *Browser {
	t.Helper()
	ctx, closeWindow := chromedp.NewContext(b.ctx, chromedp.WithNewWindow(true))
	t.Cleanup(closeWindow)
	if err := chromedp.Do(ctx, chromedp.EmulateViewport(laptopWidth, laptopHeight)); err != nil {
		t.Fatalf("open a window: %v", err)
	}
	return &Browser{t, ctx}
}

func run[T any](b *Browser, action chromedp.Action[T]) (T, error) {
	ctx, cancel := context.WithTimeout(b.ctx, patience)
	defer cancel()
	return chromedp.Run(ctx, action)
}

func must[T any](b *Browser, what string, action chromedp.Action[T]) T {
	b.t.Helper()
	value, err := run(b, action)
	if err != nil {
		b.t.Fatalf("%s: %v", what, err)
	}
	return value
}

// Open loads a page.
func (b *Browser) Open(url string) {
	b.t.Helper()
	must(b, "open "+url, chromedp.Navigate(url))
}

// Wait polls until a JavaScript expression is true on a page that has loaded and is not busy.
func (b *Browser) Wait(expression string) {
	b.t.Helper()
	const settled = `document.readyState === "complete" && !document.querySelector("[aria-busy]")`
	for deadline := time.Now().Add(patience); ; time.Sleep(25 * time.Millisecond) {
		// An error may only mean that the page is being replaced.
		ok, err := run(b, chromedp.Evaluate[bool](settled+` && !!(`+expression+`)`))
		if ok {
			return
		}
		if time.Now().After(deadline) {
			b.t.Fatalf("never true: %s (last error: %v)\nthe page reads:\n%.3000s", expression, err, b.Eval("document.body.innerText"))
		}
	}
}

// Eval returns a JavaScript expression's value as a string.
func (b *Browser) Eval(expression string) string {
	b.t.Helper()
	return must(b, "evaluate "+expression, chromedp.Evaluate[string]("String("+expression+")"))
}

func element(css string) string { return fmt.Sprintf("document.querySelector(%q)", css) }

// WaitText waits until the first element that matches holds the text.
func (b *Browser) WaitText(css, text string) {
	b.t.Helper()
	b.Wait(fmt.Sprintf("%s?.textContent.includes(%q)", element(css), text))
}

// Click clicks the first element that matches, with the mouse.
func (b *Browser) Click(css string) {
	b.t.Helper()
	b.Wait(element(css) + "?.checkVisibility()")
	at := must(b, "find "+css, chromedp.Evaluate[[2]float64](`(e => {
		e.scrollIntoView({block: "center"})
		const r = e.getClientRects()[0]
		return [r.x + r.width / 2, r.y + r.height / 2]
	})(`+element(css)+`)`))
	must(b, "click "+css, chromedp.MouseClickXY(at[0], at[1]))
}

// Fill replaces a field's text, as pasting does, and leaves the focus there.
func (b *Browser) Fill(css, text string) {
	b.t.Helper()
	b.Wait(element(css))
	b.Eval(fmt.Sprintf(`(e => { e.focus(); e.select(); return document.execCommand("insertText", false, %q) })(%s)`, text, element(css)))
}

// Press types keys at whatever has the focus; "\r" is Enter.
func (b *Browser) Press(keys string) {
	b.t.Helper()
	b.Wait("true")
	must(b, "press "+keys, chromedp.KeyEvent(keys))
}

// Upload chooses files in a file field.
func (b *Browser) Upload(css string, files ...string) {
	b.t.Helper()
	b.Wait(element(css))
	must(b, "upload to "+css, chromedp.SetUploadFiles(chromedp.CSS(css), files))
}

// Resize sets the size of the page, in CSS pixels.
func (b *Browser) Resize(width, height int64) {
	b.t.Helper()
	must(b, "resize", chromedp.EmulateViewport(width, height))
}

// Screenshot writes what is on the screen as a PNG file.
func (b *Browser) Screenshot(path string) {
	b.t.Helper()
	b.Wait("true")
	if err := os.WriteFile(path, must(b, "take a screenshot", chromedp.CaptureScreenshot()), 0o644); err != nil {
		b.t.Fatal(err)
	}
}
