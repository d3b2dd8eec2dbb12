package notices

import (
	"fmt"
	"path"
	"strings"
)

// borrowed has, for each package of another module that embeds files, the data among them that
// its own licence does not cover.
var borrowed = map[string][]Work{
	"google.golang.org/protobuf/internal/editiondefaults": nil,
	"golang.org/x/crypto/x509roots/fallback/bundle": {{
		Name: "Mozilla NSS root certificates", Data: true, Licences: []string{"MPL-2.0"},
		Source: "lib/ckfw/builtins/certdata.txt in Mozilla's NSS, by way of golang.org/x/crypto/x509roots/fallback",
		texts:  []text{{"notice", "These certificates are taken from a file under the Mozilla Public License, version 2.0: https://mozilla.org/MPL/2.0/"}},
	}},
}

// embeddedIn returns other people's data in a package. In one of ours, LICENSE.NAME marks the data NAME.
func embeddedIn(p Package) (works []Work, _ error) {
	if p.Module == nil {
		return nil, nil
	}
	if !p.Module.Main {
		works, known := borrowed[p.ImportPath]
		if !known && len(p.EmbedFiles) > 0 {
			return nil, fmt.Errorf("%s embeds %s, which may have a licence of its own\nAdd the package to `borrowed` in cmd/internal/dist/internal/notices/data.go.",
				p.ImportPath, strings.Join(p.EmbedFiles, ", "))
		}
		return works, nil
	}
	texts, err := textsIn(p.Dir, ".")
	if err != nil || p.Dir == p.Module.Dir {
		return nil, err
	}
	for _, t := range texts {
		work := Work{Name: strings.TrimPrefix(path.Ext(t.name), "."), Data: true, Source: "in Bulkhead's source, as part of " + p.ImportPath}
		if err := work.add(t); err != nil {
			return nil, err
		}
		if work.Name == "" || len(work.Licences) == 0 {
			return nil, fmt.Errorf("%s has %s, which does not say what it covers\nName it LICENSE.NAME.", p.ImportPath, t.name)
		}
		works = append(works, work)
	}
	return works, nil
}
