package release

import (
	"cmp"
	"testing"
)

func TestParseTag(t *testing.T) {
	for name, want := range map[string][2]string{
		"v0.0.245":               {"", "0.0.245"},
		"v.0.6.5":                {"", "0.6.5"},
		"rel/1.2":                {"", "1.2"},
		"REL7_1_2":               {"", "7.1.2"},
		"release-6-3":            {"", "6.3"},
		"5.3.0.RELEASE":          {"", "5.3.0"},
		"1.4.0-RC0":              {"", "1.4.0-RC0"},
		"2020-03-30":             {"", "2020-03-30"},
		"1190.v65867a_a_47126":   {"", "1190.v65867a_a_47126"},
		"v245":                   {"", "245"},
		"openj9-0.38.0":          {"openj9", "0.38.0"},
		"log4j-2.1":              {"log4j", "2.1"},
		"struts2-parent-2.3.1":   {"struts2-parent", "2.3.1"},
		"LIBXML2_2_4_1":          {"libxml2", "2.4.1"},
		"curl-7_50_2":            {"curl", "7.50.2"},
		"OpenSSL_1_0_2k":         {"openssl", "1.0.2k"},
		"V_9_3_P1":               {"", "9.3-P1"},
		"go1.21.3":               {"go", "1.21.3"},
		"pkg@1.2.3":              {"pkg", "1.2.3"},
		"@scope-6/core@1.0.0":    {"scope-6-core", "1.0.0"},
		"service/s3/v1.2.0":      {"service-s3", "1.2.0"},
		"jdk-11.0.2+7":           {"jdk", "11.0.2"},
		"jetty-9.4.44.v20210927": {"jetty", "9.4.44.v20210927"},
	} {
		prefix, v, ok := parseTag(name)
		if got := [2]string{normalName(prefix), v.text}; !ok || got != want {
			t.Errorf("parseTag(%q) = %q, %v; want %q", name, got, ok, want)
		}
	}
	for _, name := range []string{"", "stable", "bzr2git", "tmp-12-backup", "deploy-3fa9c01", "v99999999999999999999.1", "v0.0.0-20190108173120-83c051b701d3"} {
		if _, v, ok := parseTag(name); ok {
			t.Errorf("parseTag(%q) = %q; want no version", name, v.text)
		}
	}
}

func TestCompare(t *testing.T) {
	ascending := [][]string{
		{"0.9"}, {"1.0.dev1"}, {"1.0a1", "1.0.0-alpha.1", "1.0.0.Alpha1"}, {"1.0b2", "1.0 beta 2"}, {"1.0-beta.10"},
		{"1.0.0.M1", "1.0-milestone1"}, {"1.0rc1", "1.0.0.CR1", "1.0.0-RC1"},
		{"1", "1.0", "v1.0.0", "1.0.0.Final", "1.0+build5", "2:1.0"},
		{"1.0.post1", "1.0p1"}, {"1.0.2"}, {"1.0.2a"}, {"1.0.2z"}, {"1.0.2za"}, {"1.9"}, {"1.10"},
		{"953.v0432a", "953.v0432a_802e4d2"}, {"2021.01.07", "2021.1.7", "2021-01-07", "20210107"},
	}
	for i, as := range ascending {
		for j, bs := range ascending {
			for _, a := range as {
				for _, b := range bs {
					if got, ok := Compare(a, b); !ok || got != cmp.Compare(i, j) {
						t.Errorf("Compare(%q, %q) = %d, %v", a, b, got, ok)
					}
				}
			}
		}
	}
}

func FuzzVersion(f *testing.F) {
	f.Add("openj9-0.38.0", "1.0.0-rc.1")
	f.Add("1190.v65867a_a_47126", "20210107-1")
	f.Fuzz(func(t *testing.T, a, b string) {
		ab, ok := Compare(a, b)
		if ba, _ := Compare(b, a); ab != -ba {
			t.Errorf("Compare(%q, %q) = %d, but %d in reverse", a, b, ab, ba)
		}
		if v, _ := parseBound(a); ok {
			if again, ok := parseVersion(v.text); len(v.text) <= maxVersionLength && !pseudoVersion.MatchString(v.text) && (!ok || again.compare(v) != 0) {
				t.Errorf("%q is shown as %q, another version", a, v.text)
			}
		}
	})
}
