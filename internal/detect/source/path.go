package source

import (
	"path"
	"strings"

	"crosswire/internal/jsondoc"
)

// A form is what a file's name says that it holds.
type form byte

const (
	unknown  form = iota
	code          // a program, unless its content is plainly something else
	manifest      // a build or lock file
	guide         // a README, a changelog or the like
	data          // never source
)

const (
	codeExtensions = " go c h cc cpp cxx hh hpp hxx m mm cs fs vb java kt kts scala sc groovy clj cljs py pyi pyx rb rake php pl pm lua r jl" +
		" js mjs cjs jsx ts mts cts tsx vue svelte astro css scss sass less rs swift dart zig nim d ex exs erl hrl hs ml mli elm lisp el scm" +
		" sh bash zsh fish ps1 bat cmd sql proto thrift graphql tf hcl nix sol asm s cu f90 pas tcl v sv vhd glsl diff patch "
	manifestExtensions = " gradle cmake mk bzl bazel csproj fsproj vcxproj sln gemspec podspec cabal sbt dockerfile "
	manifestNames      = " go.mod go.sum go.work package.json package-lock.json npm-shrinkwrap.json yarn.lock pnpm-lock.yaml bun.lock deno.json tsconfig.json" +
		" cargo.toml cargo.lock pyproject.toml poetry.lock uv.lock pipfile pipfile.lock requirements.txt requirements-dev.txt setup.cfg tox.ini" +
		" gemfile gemfile.lock rakefile composer.json composer.lock pom.xml pubspec.yaml pubspec.lock mix.lock flake.lock podfile podfile.lock" +
		" makefile gnumakefile justfile dockerfile containerfile jenkinsfile cmakelists.txt meson.build .gitignore .gitlab-ci.yml "
	guideNames     = " readme changelog changes news contributing development hacking license licence copying code_of_conduct "
	dataExtensions = " env csv tsv jsonl ndjson eml mbox vcf ics log pem key tfvars tfstate dump "
)

func formOf(file string) form {
	if file == "" {
		return unknown
	}
	file = strings.ToLower(strings.ReplaceAll(file, `\`, "/"))
	name := path.Base(file)
	stem, extension := strings.TrimSuffix(name, path.Ext(name)), []byte(strings.TrimPrefix(path.Ext(name), "."))
	switch {
	case stem == ".env" && among(" example sample template dist ", extension):
		return manifest
	case among(dataExtensions, extension) || strings.HasPrefix(name, ".env"):
		return data
	case among(manifestNames, []byte(name)) || among(manifestExtensions, extension) || strings.Contains(file, ".github/workflows/"):
		return manifest
	case among(codeExtensions, extension):
		return code
	case among(guideNames, []byte(stem)) && (len(extension) == 0 || among(" md markdown rst txt adoc ", extension)):
		return guide
	}
	return unknown
}

// PathIn returns the one file that a call's arguments name, as a path, as a URI or in a
// command that only prints it. It returns "" if they name none, or several.
func PathIn(asked jsondoc.Value) string {
	const pathKeys = " path paths file files filepath file_path filename file_name relative_path absolute_path target_file uri url "
	found := ""
	for key, value := range asked.Members() {
		if value.Kind() == jsondoc.Array && value.Len() == 1 {
			for value = range value.Elems() {
				break
			}
		}
		var file string
		switch name := strings.ToLower(key.Str()); {
		case name == "command" || name == "cmd":
			file = printedBy(value.Str())
		case !among(pathKeys, []byte(name)):
		case value.Kind() == jsondoc.Array:
			return ""
		default:
			file = withoutQuery(value.Str())
		}
		if file != "" && found != "" && file != found {
			return ""
		} else if file != "" {
			found = file
		}
	}
	return found
}

// withoutQuery cuts a URI after its path. It returns "" for one that has only a host.
func withoutQuery(file string) string {
	scheme, rest, isURI := strings.Cut(file, "://")
	if !isURI {
		return file
	}
	if end := strings.IndexAny(rest, "?#"); end >= 0 {
		rest = rest[:end]
	}
	if strings.HasPrefix(scheme, "http") && !strings.Contains(strings.TrimSuffix(rest, "/"), "/") {
		return ""
	}
	return scheme + "://" + rest
}

// printedBy returns the file of a command such as "head -n 40 main.go", or "".
func printedBy(command string) (file string) {
	if len(command) > 1024 || strings.ContainsAny(command, "|;&<>*?`$\n") {
		return ""
	}
	words := strings.Fields(command)
	if len(words) < 2 || !among(" cat head tail nl bat sed ", []byte(words[0])) {
		return ""
	}
	for _, word := range words[1:] {
		if word = strings.Trim(word, `"'`); strings.HasPrefix(word, "-") || strings.Trim(word, "0123456789,+p") == "" {
			continue
		}
		if file != "" {
			return ""
		}
		file = word
	}
	return file
}
