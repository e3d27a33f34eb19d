package dump

import (
	"bytes"
	"encoding/json"
	"errors"
	"regexp"
	"strconv"
	"unicode/utf8"

	"sigs.k8s.io/yaml"
)

type syntax uint8

const (
	flow      syntax = iota // JSON or KYAML
	block                   // YAML
	blockItem               // a YAML sequence, of which the last entry is meant
)

// bareList stands for the list around items that came without one, as from jq .items.
var bareList = []byte(`{"kind": "List"}`)

// piece is the text of one object, or of a list without its items.
type piece struct {
	data   []byte
	syntax syntax
	line   int
	// borrowed is the number of lines that come before that line in data, for their anchors.
	borrowed int
	// gap is the number of lines of items that were cut out after line gapAt.
	gapAt, gap int
	// lastLine is set for a YAML document, which alone can be cut short and still parse.
	lastLine int
}

var (
	bareKey  = regexp.MustCompile(`^\s*\{\s*[a-zA-Z]`)
	aliasUse = regexp.MustCompile(`: \*\w`)
	yamlLine = regexp.MustCompile(`^yaml: (?:line (\d+): )?`)
	// countsFromZero are the errors of the YAML parser, whose lines are one less than its scanner's.
	countsFromZero = regexp.MustCompile(`line \d+: did not find expected (key|node|<|'[-,]')`)
)

// toJSON returns JSON that is yet to be checked.
func (p piece) toJSON() ([]byte, error) {
	if p.syntax == flow && !bareKey.Match(p.data) {
		return p.data, nil
	}
	text := p.data
	// An anchor could be in the part that skimming cuts.
	if p.syntax != flow && p.borrowed == 0 && !aliasUse.Match(text) {
		text = skim(text)
	}
	if !utf8.Valid(text) {
		// An editor may have saved a message in a Windows code page.
		text = bytes.ToValidUTF8(text, []byte("\ufffd"))
	}
	data, err := yaml.YAMLToJSON(text)
	if err != nil || p.syntax != blockItem {
		return data, err
	}
	var entries []json.RawMessage
	if json.Unmarshal(data, &entries) != nil || len(entries) == 0 {
		return nil, errors.New("bad YAML: this is not an item of a list")
	}
	return entries[len(entries)-1], nil
}

// locate turns an error in the piece into a line of the file and a text.
func (p piece) locate(err error) (line int, text string) {
	line, text = p.line, err.Error()
	if bad, ok := errors.AsType[*json.SyntaxError](err); ok && p.syntax == flow {
		line += bytes.Count(p.data[:min(max(int(bad.Offset)-1, 0), len(p.data))], []byte("\n"))
		text = "bad JSON: " + text
	} else if match := yamlLine.FindStringSubmatch(text); match != nil {
		n, _ := strconv.Atoi(match[1])
		if countsFromZero.MatchString(text) {
			n++
		}
		line, text = line+max(n-1-p.borrowed, 0), "bad YAML: "+text[len(match[0]):]
	}
	if line > p.gapAt {
		line += p.gap
	}
	return line, text
}
