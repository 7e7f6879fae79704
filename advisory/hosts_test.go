package advisory_test

import (
	"strings"
	"testing"

	"github.com/patchtrace/patchtrace/advisory"
)

func TestLinksLeadToTheAddressThatGitTakes(t *testing.T) {
	for want, links := range map[string][]string{
		"https://git.savannah.gnu.org/git/grub.git": {
			"https://git.savannah.gnu.org/cgit/grub.git/commit/?id=SHA",
			"https://cgit.git.savannah.gnu.org/cgit/grub.git/commit/NEWS?id=SHA",
			"https://cgit.git.savannah.gnu.org/cgit/grub.git/tree/NEWS",
			"https://gitweb.git.savannah.gnu.org/gitweb/?p=grub.git;a=commit;h=SHA",
			"https://https.git.savannah.gnu.org/git/grub.git/",
			"git://git.git.savannah.gnu.org/grub.git",
			"git://git.sv.gnu.org/grub.git",
		},
		"https://git.savannah.nongnu.org/git/lwip.git": {"https://cgit.git.savannah.nongnu.org/cgit/lwip.git/commit/?id=SHA"},
		"https://code.ffmpeg.org/FFmpeg/FFmpeg": {
			"https://code.ffmpeg.org/FFmpeg/FFmpeg/commit/SHA",
			"https://code.ffmpeg.org/FFmpeg/FFmpeg/pulls/20746",
			"https://code.ffmpeg.org/FFmpeg/FFmpeg/src/branch/master/configure",
		},
		"https://git.kernel.org/pub/scm/linux/kernel/git/stable/linux.git": {
			"https://web.git.kernel.org/pub/scm/linux/kernel/git/stable/linux.git/commit/?id=SHA",
			"https://web.git.kernel.org/stable/c/SHA",
		},
		"https://sourceware.org/git/glibc.git": {
			"https://sourceware.org/cgit/glibc/commit/?id=SHA",
			"https://sourceware.org/cgit/glibc/patch/?id=SHA",
			"https://sourceware.org/cgit/glibc.git/commit/?id=SHA",
			"https://sourceware.org/cgit/glibc/tree/elf/rtld.c",
			"https://sourceware.org/cgit/glibc",
			"https://sourceware.org/git/gitweb.cgi?p=glibc.git;a=commit;h=SHA",
		},
		"https://github.com/golang/net": {"https://go-review.googlesource.com/c/net/+/123456/9/html/parse.go#12"},
		"https://chromium.googlesource.com/v8/v8": {
			"https://chromium-review.googlesource.com/c/v8/v8/+/1234567", // not a short hash
			"https://chromium.googlesource.com/v8/v8/+/SHA",
		},
		"https://opendev.org/openstack/nova": {
			"https://review.opendev.org/c/openstack/nova/+/123456",
			"https://review.opendev.org/#/c/openstack/nova/+/123456/",
		},
		"https://gerrit.wikimedia.org/r/mediawiki/core": {
			"https://gerrit.wikimedia.org/r/c/mediawiki/core/+/1234567",
			"https://gerrit.wikimedia.org/r/#/c/mediawiki/core/+/123456/",
			"https://gerrit.wikimedia.org/r/plugins/gitiles/mediawiki/core/+/SHA",
			"https://gerrit.wikimedia.org/g/mediawiki/core/+/SHA",
		},
		"https://code.qt.io/qt/qtbase":       {"https://codereview.qt-project.org/c/qt/qtbase/+/123456"},
		"https://gerrit.example.org/lib/c/x": {"https://gerrit.example.org/c/lib/c/x/+/12"},
		"https://dev.azure.com/org/project/_git/lib": {
			"https://org@dev.azure.com/org/project/_git/lib",
			"https://dev.azure.com/org/project/_git/lib/commit/SHA?refName=refs/heads/main",
			"https://dev.azure.com/org/project/_git/lib/pullrequest/12",
		},
		"https://org.visualstudio.com/_git/lib": {"https://org.visualstudio.com/_git/lib?path=/a.c"},
		"": {
			"https://dev.azure.com/org/project/_build",
			"https://dev.azure.com/org/project/_git",
			"https://code.visualstudio.com/updates/v1_50",
			"https://sourceware.org/bugzilla/show_bug.cgi?id=1",
			"https://review.opendev.org/c/../+/1",
		},
	} {
		for _, link := range links {
			if got, _ := advisory.RepositoryURL(strings.ReplaceAll(link, "SHA", sha)); got != want {
				t.Errorf("%s: got %q, want %q", link, got, want)
			}
			if fixes := linking(link).FixLinks(); len(fixes) != strings.Count(link, "SHA") {
				t.Errorf("%s links the commits %v", link, fixes)
			}
		}
	}
}

func TestACommitsPageLeadsBackToItsRepository(t *testing.T) {
	for repository, want := range map[string]string{
		"https://sourceware.org/git/glibc.git":          "https://sourceware.org/cgit/glibc/commit/?id=",
		"https://gerrit.wikimedia.org/r/mediawiki/core": "https://gerrit.wikimedia.org/g/mediawiki/core/+/",
		"https://code.qt.io/qt/qtbase":                  "https://code.qt.io/cgit/qt/qtbase.git/commit/?id=",
		"https://dev.azure.com/org/project/_git/lib":    "https://dev.azure.com/org/project/_git/lib/commit/",
	} {
		page := advisory.CommitURL(repository, sha)
		if page != want+sha || advisory.RepositoryKey(page) != advisory.RepositoryKey(repository) {
			t.Errorf("%s: the page is %s, in %s", repository, page, advisory.RepositoryKey(page))
		}
	}
}
