package release

import (
	"strings"
	"testing"
)

func TestFromText(t *testing.T) {
	for text, want := range map[string]string{
		"Widget before 2.1 allows XSS.":                                        "F2.1",
		"Prior to Widget version v1.2.3, input is trusted.":                    "F1.2.3",
		"Widget through 2.0, and up to and including 3.1":                      "L2.0 L3.1",
		"Widget 2.0 and earlier, LTS 1.9.2 and older":                          "L2.0 L1.9.2",
		"widget <= 2.0 and gadget<3.1":                                         "L2.0 F3.1",
		"Widget 9.0.0.M1 to 9.0.43 and 8.5.0 to 8.5.63 loop":                   "I9.0.0.m1 L9.0.43 I8.5.0 L8.5.63",
		"Versions 2.0.0-2.5.16 are affected":                                   "I2.0.0 L2.5.16",
		"It is fixed in 1.2, 1.3 and 2.0.":                                     "F1.2 F1.3 F2.0",
		"Patched in versions: `3.14.61`, `3.15.37`":                            "F3.14.61 F3.15.37",
		"Users should upgrade to 4.1.71.Final or later.":                       "F4.1.71.final",
		"Upgrade from 1.0 to 1.1.":                                             "M1.0 F1.1",
		"Widget 1.x before 1.4, 2.0.x before 2.0.7, and 2.1 before 2.1.3":      "F1.4 F2.0.7 I2.1 F2.1.3",
		"Widget before 1.5 and LTS before 1.6.2":                               "F1.5 F1.6.2",
		"Starting in version 2.19.0 and prior to version 2.39.2rc0, it leaks.": "I2.19.0 F2.39.2rc0",
		">= 1.0, < 1.4":                                                    "I1.0 F1.4",
		"between 1.0 and 1.4":                                              "I1.0 L1.4",
		"from 1.0 up to but not including 1.4":                             "I1.0 F1.4",
		"Widget 1.0 beta 2 crashes.":                                       "M1.0 beta 2",
		"Versions 1.2.1 and 2.0.3 contain a patch.":                        "F1.2.1 F2.0.3",
		"Widget 0.3.1 has a flaw. It was patched on 0.4.":                  "M0.3.1 F0.4",
		"A regression in the fix for bug 7 in Widget 11.0.0-M5 and 9.0.74": "M11.0.0-m5 M9.0.74",
		"A bypass of the patch in 1.2 lets users in.":                      "M1.2",
		"This regression is fixed in 1.3.":                                 "F1.3",
		"An incomplete fix in 1.2 lets users in.":                          "M1.2",
		"Plugin 1189.vb_a_b_7c8fd5fde and earlier":                         "L1189.vb_a_b_7c8fd5fde",
		"Widget before 2019-03-05, reported on 2019-04-01":                 "F2019-03-05",
		"widgetd before 245, and before 2019":                              "F245",
		"widget-1.2.3.jar is affected":                                     "M1.2.3",
		"This affects Widget: 1.16.A crafted file":                         "M1.16",
		"Patches: https://example.com/o/r/releases/tag/v2.9.6":             "F2.9.6",
		"HTTP/1.1 over TLS 1.2 to 127.0.0.1 or 10.0.0.1:8080 takes 2.5 seconds (CVSS score 7.5, CVSS:3.1/AV:N), see https://example.com/v2.9/ and CVE-2011-1772.3": "",
		"before 0.0.0-20190108173120-83c051b701d3": "",
	} {
		var got []string
		for _, b := range FromText(text) {
			got = append(got, string("FLIM"[b.Kind])+b.Version)
		}
		if strings.Join(got, " ") != want {
			t.Errorf("FromText(%q) = %q; want %q", text, got, want)
		}
	}
}

func TestFromTextNamesThePackage(t *testing.T) {
	got := FromText("The package @kit/node before 1.2 and 2.1, and cli@3.0.1.")
	if len(got) != 3 || got[0].Package != "@kit/node" || got[1].Package != "@kit/node" || got[2].Package != "cli" {
		t.Errorf("got %+v", got)
	}
}

func FuzzFromText(f *testing.F) {
	f.Add("Widget 1.x before 1.4, 2.0.0-2.5.16 and 1.0 beta 2. Fixed in v. 3.0.jar")
	f.Fuzz(func(t *testing.T, text string) {
		bounds := FromText(text)
		if len(bounds) > maxBounds {
			t.Errorf("%d bounds", len(bounds))
		}
		for _, b := range bounds {
			if _, ok := parseVersion(b.Version); !ok {
				t.Errorf("%q is not a version", b.Version)
			}
		}
	})
}
