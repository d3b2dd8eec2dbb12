package syntax

import "bulkhead/cmd/bulkhead/internal/theme"

type language struct {
	names string
	// regions are tried in order, so a longer opening comes before its prefix.
	regions  []region
	traits   trait
	keywords string
}

// region is a comment or a string. With no close it ends with the line.
type region struct {
	open, close string
	role        theme.Role
	// spans lets it go on past a line end, and escapes lets a backslash hide its close.
	spans, escapes bool
}

type trait uint8

const (
	characters trait = 1 << iota // single quotes hold one character
	anyCase
	hyphens // are parts of names
	keys    // stand before a colon or an equals sign
	tags
	diff
)

const constants = "true false nil null True False None NULL TRUE FALSE nullptr undefined iota"

var (
	slashes      = region{"//", "", theme.Comment, false, false}
	starred      = region{"/*", "*/", theme.Comment, true, false}
	hash         = region{"#", "", theme.Comment, false, false}
	double       = region{`"`, `"`, theme.Literal, false, true}
	single       = region{"'", "'", theme.Literal, false, true}
	tripleDouble = region{`"""`, `"""`, theme.Literal, true, true}
	tripleSingle = region{"'''", "'''", theme.Literal, true, true}
	rawBackquote = region{"`", "`", theme.Literal, true, false}
	backquote    = region{"`", "`", theme.Literal, true, true}
	dashes       = region{"--", "", theme.Comment, false, false}
	rawSingle    = region{"'", "'", theme.Literal, false, false}
	markup       = region{"<!--", "-->", theme.Comment, true, false}
	luaBlock     = region{"--[[", "]]", theme.Comment, true, false}
	haskellBlock = region{"{-", "-}", theme.Comment, true, false}
	semicolon    = region{";", "", theme.Comment, false, false}
)

var languages = []language{
	{"go golang", []region{slashes, starred, double, single, rawBackquote}, characters,
		"break case chan const continue default defer else fallthrough for func go goto if import interface map package range return select " +
			"struct switch type var"},
	{"python py python3 starlark bzl", []region{hash, tripleDouble, tripleSingle, double, single}, 0,
		"and as assert async await break class continue def del elif else except finally for from global if import in is lambda nonlocal " +
			"not or pass raise return try while with yield"},
	{"javascript js jsx mjs cjs typescript ts tsx", []region{slashes, starred, double, single, backquote}, 0,
		"abstract as async await break case catch class const continue declare default delete do else enum export extends finally for from " +
			"function if implements import in instanceof interface let namespace new of private protected public readonly return static super " +
			"switch this throw try type typeof var void while yield"},
	{"rust rs", []region{slashes, starred, double, single}, characters,
		"Self as async await break const continue crate dyn else enum extern fn for if impl in let loop match mod move mut pub ref return " +
			"self static struct super trait type unsafe use where while"},
	{"c h cpp c++ cc cxx hpp objc cuda", []region{slashes, starred, double, single}, characters,
		"auto bool break case catch char class const constexpr continue default define delete do double else endif enum extern float for " +
			"goto if ifdef ifndef include inline int long namespace new operator override pragma private protected public return short signed " +
			"sizeof static struct switch template this throw try typedef typename union unsigned using virtual void volatile while"},
	{"java groovy gradle dart", []region{slashes, starred, tripleDouble, double, single}, 0,
		"abstract async await boolean break byte case catch char class const continue def default do double else enum extends final finally " +
			"float for if implements import instanceof int interface long new package private protected public record return short static super " +
			"switch synchronized this throw throws try var void volatile while"},
	{"csharp cs c#", []region{slashes, starred, tripleDouble, double, single}, characters,
		"abstract as async await base bool break case catch class const continue default do double else enum finally for foreach get if in " +
			"int interface internal is namespace new out override private protected public readonly record ref return sealed set static string " +
			"struct switch this throw try using var virtual void while yield"},
	{"kotlin kt kts scala", []region{slashes, starred, tripleDouble, double, single}, characters,
		"as break case catch class companion continue data def default do else enum extends finally for fun if import in interface is match " +
			"new object open override package private return sealed super suspend switch this throw trait try val var when while with yield"},
	{"swift", []region{slashes, starred, tripleDouble, double}, 0,
		"actor as async await break case catch class continue default defer do else enum extension for func guard if import in init is let " +
			"private protocol public return self some static struct switch throw throws try var where while"},
	{"zig", []region{slashes, double, single}, characters,
		"and break catch comptime const continue defer else enum errdefer error fn for if inline or orelse pub return struct switch test " +
			"try union unreachable var while"},
	{"ruby rb", []region{hash, double, single}, 0,
		"and begin break case class def do else elsif end ensure for if in module next not or raise require rescue return self super then " +
			"unless until when while yield"},
	{"php", []region{slashes, starred, hash, double, single}, 0,
		"abstract as break case catch class const continue default do echo else elseif extends final finally fn for foreach function if " +
			"implements interface match namespace new private protected public return static switch throw trait try use while"},
	{"perl pl", []region{hash, double, single}, 0,
		"else elsif for foreach if last local my next our package return sub unless until use while"},
	{"bash sh shell zsh fish console shell-session", []region{hash, double, rawSingle}, hyphens,
		"alias break case cd continue do done echo elif else esac exec exit export fi for function if in local readonly return set source " +
			"then trap unset until while"},
	{"powershell ps1 pwsh", []region{hash, double, rawSingle}, anyCase | hyphens,
		"break case catch continue default do else elseif finally for foreach function if in param return switch throw try while"},
	{"sql postgres postgresql mysql sqlite", []region{dashes, starred, double, rawSingle}, anyCase,
		"add all alter and as asc begin between by case commit constraint create cross default delete desc distinct drop else end exists " +
			"foreign from group having in index inner insert into is join key left like limit not offset on or order outer primary references " +
			"returning right rollback select set table then union unique update values view when where with"},
	{"lua", []region{luaBlock, dashes, double, single}, 0,
		"and break do else elseif end for function goto if in local not or repeat return then until while"},
	{"haskell hs elm", []region{haskellBlock, dashes, double, single}, characters,
		"case class data deriving do else if import in instance let module newtype of then type where"},
	{"elixir ex exs", []region{hash, tripleDouble, double, single}, 0,
		"alias case cond def defmacro defmodule defp defstruct do else end fn for if import receive require rescue try unless use when with"},
	{"r", []region{hash, double, single}, 0,
		"break else for function if in next repeat while"},
	{"protobuf proto", []region{slashes, starred, double, single}, 0,
		"enum import map message oneof option optional package repeated reserved returns rpc service stream syntax"},
	{"graphql gql", []region{hash, tripleDouble, double}, 0,
		"enum fragment input interface mutation on query scalar schema subscription type union"},
	{"hcl terraform tf", []region{hash, slashes, starred, double}, keys | hyphens,
		"data for if in locals module output provider resource terraform variable"},
	{"dockerfile docker containerfile", []region{hash, double, rawSingle}, hyphens,
		"ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM HEALTHCHECK LABEL RUN SHELL USER VOLUME WORKDIR"},
	{"makefile make mk", []region{hash, double, rawSingle}, keys | hyphens,
		"define else endef endif export ifdef ifeq ifndef ifneq include"},
	{"json jsonc json5 jsonl", []region{slashes, starred, double}, keys, ""},
	{"yaml yml", []region{hash, double, rawSingle}, keys | hyphens, ""},
	{"toml", []region{hash, tripleDouble, tripleSingle, double, rawSingle}, keys | hyphens, ""},
	{"ini cfg conf env properties", []region{hash, semicolon, double, rawSingle}, keys | hyphens, ""},
	{"css scss less", []region{starred, double, single}, keys | hyphens,
		"import important keyframes media supports"},
	{"html htm xml svg vue svelte", []region{markup, double}, tags | hyphens, ""},
	{"diff patch", []region{}, diff, ""},
}
