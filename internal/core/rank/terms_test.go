package rank

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/unicode/norm"
)

func TestTermsMeet(t *testing.T) {
	for name, c := range map[string]struct {
		a, b string
		same bool
	}{
		"endings":          {"validating generations", "validated generates", true},
		"doubled letter":   {"running", "runs", true},
		"stop words":       {"the kite", "a KITE", true},
		"full width":       {"ＰＤＦ，Ｃ＃", "pdf c#", true},
		"combining accent": {"cafe\u0301", "CAFÉ", true},
		"scripts mixed":    {"生成PDF文件", "生成 pdf 文件", true},
		"a name's sign":    {"c#", "c", false},
		"long words":       {"xnternationalization", "internationalization", false},
		"order in a pair":  {"天气", "气天", false},
	} {
		t.Run(name, func(t *testing.T) {
			if same := slices.Equal(Terms(c.a), Terms(c.b)); same != c.same {
				t.Errorf("%q and %q have the same terms: %v", c.a, c.b, same)
			}
		})
	}
}

func TestShortcutsChangeNoTerm(t *testing.T) {
	pieces := strings.Split("a|C|the|Testing|0|00|zzzzzz|e| | |\n|#|+|-|_|é|\u0301|ß|Я|天|气|，|—|ｶ|ﾞ|か|ー|한|\u1100|\u1161|Ａ|＃|ﬁ|™|…|😀|\ufe0f|𠀀|\xff|\xe5", "|")
	random := rand.New(rand.NewPCG(1, 2))
	z := new(tokenizer)
	for range 50_000 {
		var text string
		for range random.IntN(9) {
			text += pieces[random.IntN(len(pieces))]
		}
		singles := random.IntN(2) == 0
		want := appendTerms(nil, norm.NFKC.String(text), singles)
		if got := z.split(text, singles); !slices.Equal(got, want) {
			t.Fatalf("%+q has the terms %v, want %v", text, got, want)
		}
	}
}

func TestEveryCharacterIsNormalized(t *testing.T) {
	z := new(tokenizer)
	for r := range rune(len(runeClasses)) {
		text := "c" + string(r) + "天" + string(r) + "か" + string(r)
		want := appendTerms(nil, norm.NFKC.String(text), false)
		if !slices.Equal(z.split(text, false), want) {
			t.Errorf("%+q has other terms than its normal form", text)
		}
	}
}
