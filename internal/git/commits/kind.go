package commits

import "strings"

// KindOf judges a file's role by its slash-separated path. Kinds are stored, so
// a change here needs a new catalog format.
func KindOf(path string) Kind {
	slash := strings.LastIndexByte(path, '/')
	lower := strings.ToLower(path[slash+1:])
	stem, ext := lower, ""
	if dot := strings.LastIndexByte(lower, '.'); dot > 0 {
		stem, ext = lower[:dot], lower[dot+1:]
	}
	folder := folderKind(strings.ToLower(path[:slash+1]))
	byExt, known := extensions[ext]
	source := known && byExt == Code
	switch {
	case byExt == Generated || folder == Generated || generatedNames[lower] || hasSuffix(lower, generatedSuffixes):
		return Generated
	case folder == Test || source && testName(path[slash+1:], stem):
		return Test
	case !source && (folder == Changelog || changelogName(stem)):
		return Changelog
	case byExt == Dependency || manifests[lower] || ext == "txt" && (strings.Contains(stem, "requirements") || folder == Dependency):
		return Dependency
	case folder == Config || configNames[lower] || strings.HasPrefix(lower, "dockerfile") || strings.HasPrefix(lower, "."):
		return Config
	case folder == Doc && (!source || ext == "html" || ext == "css"), !source && docNames[stem],
		ext == "properties" && (strings.HasPrefix(stem, "messages") || strings.Contains(stem, "strings")):
		return Doc
	}
	return byExt
}

// folderKind returns the strongest role among a path's folders, or Code.
func folderKind(dir string) Kind {
	kind := Code
	for name := range strings.SplitSeq(dir, "/") {
		k := folders[name]
		if k == Code && hasSuffix(name, testFolderSuffixes) {
			k = Test
		}
		if k == Generated || kind != Generated && kind != Test && (k == Test || k == Changelog || kind == Code) {
			kind = k
		}
	}
	return kind
}

func testName(name, lowerStem string) bool {
	if dot := strings.LastIndexByte(name, '.'); dot > 0 {
		name = name[:dot]
	}
	return lowerStem == "test" || lowerStem == "tests" || lowerStem == "conftest" ||
		strings.HasPrefix(lowerStem, "test_") || strings.HasPrefix(lowerStem, "test-") ||
		len(name) > 4 && name[:4] == "Test" && name[4] >= 'A' && name[4] <= 'Z' ||
		hasSuffix(lowerStem, testSuffixes) || hasSuffix(name, testClassSuffixes)
}

func changelogName(stem string) bool {
	for _, p := range []string{"changelog", "change_log", "change-log", "changes", "release-note", "release_note", "releasenote", "relnotes", "whatsnew"} {
		if strings.HasPrefix(stem, p) {
			return true
		}
	}
	return stem == "news" || stem == "history" || stem == "releases"
}

func hasSuffix(s string, suffixes []string) bool {
	for _, suffix := range suffixes {
		if strings.HasSuffix(s, suffix) {
			return true
		}
	}
	return false
}

var (
	extensions = byKind(map[Kind]string{
		Code: `c h cc cpp cxx hh hpp hxx inc inl m mm s asm cu go rs zig nim d v java kt kts scala groovy jelly clj cljs cs fs vb cshtml razor aspx
			py pyx pyi rb erb haml slim php phtml ctp twig tpl pl pm lua r jl js jsx mjs cjs ts tsx mts cts coffee vue svelte astro html htm xhtml
			css scss sass less jsp jspx ftl vm hbs mustache ejs pug j2 jinja jinja2 tmpl pt swift dart ex exs erl hrl hs ml mli elm sol vy
			sh bash zsh ps1 bat sql proto thrift graphql y l tcl vim el cairo`,
		Config:     `json json5 yaml yml toml ini cfg conf config xml xsd properties env plist cmake mk am ac m4 bzl bazel gn gyp gypi tf nix service sln vcxproj iml`,
		Dependency: `gradle gemspec csproj fsproj nuspec podspec cabal sbt`,
		Doc:        `md markdown mdx rst txt adoc asciidoc rdoc pod tex texi man po pot xlf xliff resx strings arb 1 3 5 8`,
		Generated: `lock sum map snap png jpg jpeg gif ico icns bmp tif tiff webp svg psd pdf doc docx xls xlsx ppt pptx odt ttf otf woff woff2 eot mp3 mp4 wav ogg
			avi mov webm zip gz tgz bz2 xz zst 7z tar jar war ear class dll exe so dylib a o lib pyc mo wasm bin swf jks p12 der npy npz pb h5 onnx whl gem`,
	})
	folders = byKind(map[Kind]string{
		Config:     `.github .circleci .gitlab .ci .travis .buildkite .devcontainer .idea .vscode .mvn`,
		Dependency: `requirements`,
		Test: `test tests spec specs __tests__ __test__ __mocks__ __fixtures__ __snapshots__ testdata test-data test_data testsuite test-suite
			unittest unittests fixtures e2e cypress systests itests androidtest integrationtest`,
		Changelog: `changelog changelogs changelog.d changes .changes .changelog .changeset news news.d newsfragments releasenotes release-notes release_notes relnotes`,
		Doc:       `doc docs documentation docsite xdocs javadoc man locale locales i18n l10n translations lang langs languages`,
		Generated: `vendor vendored _vendor node_modules bower_components godeps dist .yarn`,
	})
	generatedNames = set(`package-lock.json npm-shrinkwrap.json pnpm-lock.yaml packages.lock.json gradle.lockfile bindata.go`)
	manifests      = set(`pom.xml go.mod package.json composer.json bower.json cargo.toml gemfile pipfile pyproject.toml setup.py setup.cfg
		build.gradle.kts libs.versions.toml ivy.xml packages.config mix.exs rebar.config pubspec.yaml package.swift podfile gopkg.toml
		glide.yaml conanfile.txt vcpkg.json constraints.txt .gitmodules`)
	configNames = set(`makefile gnumakefile cmakelists.txt meson.build configure build workspace jenkinsfile vagrantfile rakefile procfile
		gruntfile.js gulpfile.js webpack.config.js rollup.config.js karma.conf.js manifest.in version version.txt codeowners owners`)
	docNames = set(`readme license licence copying notice authors contributors contributing credits thanks maintainers install todo`)

	generatedSuffixes  = strings.Fields(`.min.js -min.js .min.css .bundle.js .chunk.js .pb.go .pb.gw.go .pb.cc .pb.h _pb2.py _pb2_grpc.py _generated.go .generated.go .deepcopy.go .designer.cs`)
	testFolderSuffixes = strings.Fields(`-test -tests _test _tests .test .tests`)
	testSuffixes       = strings.Fields(`_test _tests _unittest _spec .test .spec -test -spec .e2e`)
	testClassSuffixes  = strings.Fields(`Test Tests TestCase ITCase`)
)

func byKind(lists map[Kind]string) map[string]Kind {
	kinds := map[string]Kind{}
	for kind, list := range lists {
		for word := range strings.FieldsSeq(list) {
			kinds[word] = kind
		}
	}
	return kinds
}

func set(list string) map[string]bool {
	words := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		words[word] = true
	}
	return words
}

// ShapesProduct reports whether a file of this kind decides what the product does.
func (k Kind) ShapesProduct() bool { return k == Code || k == Config || k == Dependency }
