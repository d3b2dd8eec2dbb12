package symbols

import (
	"slices"
	"strings"
)

// Parts of patterns.
const (
	annotations = `(?:(?:@[\w.:]+(?:\([^)]*\))?|\[[^\]]*\])\s*)*`
	// modifiers are any words in lower case, which spares a list for each language.
	modifiers = annotations + `(?:[a-z][a-z-]*(?:\([\w: ]*\))?\s+)*?`
	generics  = `(?:<[^()]*>)?`
	// typed is a type and what may come with it, up to the name that it is of.
	typed    = `(?:[\w.:$?]+(?:<[^=;]*>)?(?:\[[, ]*\]|\?)*[\s*&]+)+`
	exported = `(?:(?:export|default|declare|abstract|async)\s+)*`
	arrow    = `\s*(?::[^=]+)?=\s*(?:async\s*)?(?:function\b|` + generics + `\(.*\)\s*(?::[^=]+)?=>|WORD\s*=>)`
	members  = annotations + `(?:(?:public|private|protected|static|readonly|abstract|override|declare|async|get|set)\s+)*[*#]?`
	// listed is a value of an enumeration.
	listed = `(?P<name>[A-Z]\w*)\s*(?:[,;({=].*)?$`
)

var (
	slashes = []string{"//"}
	hashes  = []string{"#"}
	triples = []string{`"""`}
)

var languages = [...]language{{
	endings: ".ts .tsx .mts .cts .js .jsx .mjs .cjs",
	lexis:   lexis{comments: slashes, blocks: true, long: []string{"`"}},
	patterns: []pattern{
		{anywhere, "function", function, exported + `function\b[\s*]*NAME`},
		{anywhere, "class interface enum namespace module", "", annotations + exported + `(?:const\s+)?(?P<kind>class|interface|enum|namespace|module)\s+NAME`},
		{anywhere, "type", "type", exported + `type\s+NAME\s*[<=]`},
		{anywhere, "=> function", function, exported + `(?:const|let|var)\s+NAME` + arrow},
		{atTop, "const let var", "", exported + `(?P<kind>const|let|var)\s+NAME`},
		{anywhere, "exports. prototype.", function, `(?:(?:module\.)?exports|(?P<within>WORD)\.prototype)\.NAME` + arrow},
		{inType, "(", method, members + `NAME\??\s*` + generics + `\(`},
		{inType, "=>", method, members + `NAME` + arrow},
		{inType, "", field, members + `NAME[?!]?\s*(?:[:=;,]|$)`},
		{inCode, "{", method, `(?:async\s+)?NAME\([^()]*\)\s*(?::[^=;]+)?\{$`},
	},
}, {
	endings: ".py .pyi",
	lexis:   lexis{comments: hashes, long: []string{`"""`, `'''`}},
	patterns: []pattern{
		{anywhere, "def class", "", `(?:async\s+)?(?P<kind>def|class)\s+NAME`},
		{atTop, "type", "type", `type\s+NAME\s*[\[=]`},
		{outside, "= :", variable, `NAME\s*(?::\s*\S|=(?:[^=]|$))`},
	},
}, {
	endings: ".rs",
	lexis:   lexis{comments: slashes, blocks: true, long: []string{`"`}, characters: true},
	patterns: []pattern{
		{anywhere, "impl", extension, `(?:unsafe\s+)?impl\b(?:.*\sfor\s|<.*?>\s|\s)[\s&]*(?:(?:dyn|mut|'\w+)\s+)*(?:\w+::)*NAME`},
		{anywhere, "fn", function, modifiers + `fn\s+NAME`},
		{anywhere, "struct enum union trait type mod", "", modifiers + `(?P<kind>struct|enum|union|trait|type|mod)\s+NAME`},
		{anywhere, "const static", "", modifiers + `(?P<kind>const|static)\s+(?:mut\s+)?NAME\s*:`},
		{anywhere, "macro_rules", "macro", `macro_rules!\s*NAME`},
		{inType, ":", field, `(?:pub\S*\s+)?(?P<name>[a-z_]\w*):\s`},
		{inType, "", constant, listed},
	},
}, {
	endings:    ".java .cs",
	directives: true,
	lexis:      lexis{comments: slashes, blocks: true, long: triples, raw: `"""`},
	patterns: []pattern{
		{atTop, "namespace", "namespace", `namespace\s+(?P<within>[\w.]+\.)?NAME`},
		{anywhere, "class interface enum record struct", "", modifiers + `@?(?P<kind>class|interface|enum|record|struct)\s+(?:(?:class|struct)\s+)?NAME`},
		{outside, "(", function, annotations + `(?:[a-z]+\s+)*(?:\([^()]*\)\s+|(?:<[^()=]*>\s*)?` + typed + `)(?:WORD\.)?NAME(?:<[^()=]*>)?\s*\(`},
		{inType, "", field, annotations + typed + `NAME\s*(?:[=;{,]|$)`},
		{inType, "", constant, listed},
	},
}, {
	endings: ".kt .kts",
	lexis:   lexis{comments: slashes, blocks: true, long: triples, raw: `"""`},
	patterns: []pattern{
		{anywhere, "class interface object typealias", "", modifiers + `(?P<kind>class|interface|object|typealias)\s+NAME`},
		{inType, "companion", extension, modifiers + `companion\s+object\b`},
		{anywhere, "fun", function, modifiers + `fun\s+(?:<.*?>\s*)?(?:(?P<within>[\w.]+)` + generics + `\??\.)?NAME\s*\(`},
		{outside, "val var", variable, modifiers + `va[lr]\s+(?:(?P<within>[\w.]+)\.)?NAME`},
		{inType, "", constant, listed},
	},
}, {
	endings:    ".c .h .cc .cpp .cxx .hh .hpp .hxx",
	directives: true,
	lexis:      lexis{comments: slashes, blocks: true, characters: true},
	patterns: []pattern{
		{anywhere, "define", "macro", `#\s*define\s+NAME`},
		{atTop, "namespace", "namespace", `(?:inline\s+)?namespace\s+(?P<within>(?:\w+::)*)NAME[^=;]*$`},
		{outside, "typedef", "type", `typedef\b[^(]*\(\s*\*\s*NAME`},
		{outside, "typedef", "type", `typedef\b[^(]*[\s*}]NAME\s*(?:\[.*\])?;`},
		{outside, "using", "type", `(?:template\s*<.*>\s*)?using\s+NAME\s*=`},
		{outside, "struct class union enum", "", `(?:template\s*<.*>\s*|typedef\s+)?(?P<kind>struct|class|union|enum)\s+(?:(?:class|struct|[A-Z_]{3,})\s+)?NAME` + generics + `\s*(?:final\s*)?(?:[:{]|$)`},
		{outside, "struct union enum", extension, `(?:typedef\s+)?(?:struct|union|enum)\s*\{?$`},
		{atTop, "}", "type", `\}\s*NAME\s*;`},
		{inType, "(", field, typed + `\(\s*\*\s*NAME\s*\)`},
		{inType, "(", method, `(?:template\s*<.*>\s*)?(?:` + typed + `)?~?NAME\s*\(`},
		// At the top, one that ends in a semicolon only declares.
		{atTop, "(", function, `(?:template\s*<.*>\s*)?(?:` + typed + `)??(?:(?P<within>\w+(?:::\w+)*)` + generics + `::)?~?NAME\s*\((?:.*[^;])?$`},
		{inType, "", field, typed + `NAME\s*[=;\[{,:]`},
		{inType, "", constant, listed},
		{atTop, "=", variable, typed + `NAME\s*(?:\[.*\])?\s*=`},
	},
}, {
	endings: ".rb .rake",
	lexis:   lexis{comments: hashes, heredocs: true},
	patterns: []pattern{
		{anywhere, "class module", "", `(?P<kind>class|module)\s+(?P<within>(?:\w*::)*)NAME`},
		{anywhere, "def", function, modifiers + `def\s+(?:\w+\.)?(?P<name>WORD[?!=]?)`},
		{outside, "=", constant, `(?P<name>[A-Z]\w*)\s*=(?:[^=~]|$)`},
		{outside, "attr_", field, `attr_\w+[\s(]+:NAME`},
	},
}, {
	endings: ".php",
	lexis:   lexis{comments: []string{"//", "#"}, blocks: true, heredocs: true},
	patterns: []pattern{
		{anywhere, "function", function, modifiers + `function\s+&?NAME`},
		{anywhere, "class interface trait enum", "", modifiers + `(?P<kind>class|interface|trait|enum)\s+NAME`},
		{outside, "const case", constant, modifiers + `(?:const|case)\s+(?:\w+\s+)?NAME\s*[=;]`},
		{inType, "$", field, `(?:[\w?|\\]+\s+)+\$NAME`},
	},
}, {
	endings: ".swift",
	lexis:   lexis{comments: slashes, blocks: true, long: triples},
	patterns: []pattern{
		{anywhere, "func", function, modifiers + `func\s+NAME`},
		{outside, "let var", variable, modifiers + `(?:let|var)\s+NAME`},
		{inType, "init", method, modifiers + `(?P<name>init)[?!]?[(<]`},
		{atTop, "extension", extension, modifiers + `extension\s+(?P<within>[\w.]+\.)?NAME`},
		{anywhere, "class struct enum protocol actor typealias", "", modifiers + `(?P<kind>class|struct|enum|protocol|actor|typealias)\s+NAME`},
		{inType, "case", constant, `(?:indirect\s+)?case\s+NAME`},
	},
}, {
	endings: ".sh .bash .zsh .ksh",
	lexis:   lexis{comments: hashes, heredocs: true},
	patterns: []pattern{
		{anywhere, "function", function, `function\s+(?P<within>(?:\w+::)*)(?P<name>[\w-]+)`},
		{anywhere, "(", function, `(?P<within>(?:\w+::)*)(?P<name>[\w-]+)\s*\(\s*\)`},
		{atTop, "=", variable, `(?:(?:export|readonly|declare|-\w+)\s+)*(?P<name>\w+)=`},
	},
}}

// languageOf is nil for an ending that no language has.
func languageOf(ending string) *language {
	for i := range languages {
		if l := &languages[i]; ending != "" && strings.Contains(l.endings, ending) && slices.Contains(strings.Fields(l.endings), ending) {
			return l
		}
	}
	return nil
}
