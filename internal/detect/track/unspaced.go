package track

import (
	"bytes"
	"strings"
	"unicode/utf8"

	"crosswire/internal/detect/fold"
	"crosswire/internal/detect/personal"
)

// Chinese, Japanese and Thai put no spaces between words, and Korean none before a
// particle. A word of a fold.Text may then be a whole clause, with a name inside it.

// unspacedRoles lists how headings end in those languages.
var unspacedRoles = [...]string{
	roleName:   "姓名 氏名 名前 名字 顧客名 客户名 担当者 联系人 聯絡人 이름 성명 성함 고객명 담당자 ชื่อ นามสกุล",
	roleSecret: "密码 密碼 パスワード 暗証番号 비밀번호 รหัสผ่าน",
	roleID:     "番号 编号 編號 号码 號碼 账号 帳號 证号 电话 電話 번호",
	roleNote:   "住所 地址 住址 備考 备注 備註 주소 비고 ที่อยู่",
	roleBirth:  "生年月日 誕生日 出生日期 生日 생년월일 생일 วันเกิด",
}

// unspacedRole returns the role of a heading in a script without spaces.
func unspacedRole(key string) role {
	const longestQualifier = 12 // bytes, as the "customer" of "customer name"
	if key[len(key)-1] < utf8.RuneSelf {
		return roleNone
	}
	for r, endings := range unspacedRoles {
		for ending := range strings.FieldsSeq(endings) {
			if rest, ok := strings.CutSuffix(key, ending); ok && len(rest) <= longestQualifier {
				return role(r)
			}
		}
	}
	return roleNone
}

// isUnspacedHeading reports whether f shows its row to be a header, even if the other
// headings are words that the vocabulary lacks.
func (f *field) isUnspacedHeading() bool { return f.role != roleNone && f.key[0] >= utf8.RuneSelf }

// clauses fingerprints the sentences that numbers or Latin words cut into several words.
func (r *reader) clauses() {
	const oneCharacter = 3
	t, first := &r.text, 0
	for i := range t.Words {
		if w := &t.Words[i]; w.Shape&fold.Unspaced != 0 && w.End-w.Start == oneCharacter && (t.Touches(i) || t.Touches(i+1)) {
			r.rarities[i] = filler // a particle or a unit
		}
		if !t.Touches(i + 1) {
			if clause := t.Join(first, i); first < i && len(clause) >= longPiece {
				r.pieces(clause, kindProse)
			}
			first = i + 1
		}
	}
}

// unspacedName fingerprints a value of one word as a full name, if it is one.
func (r *reader) unspacedName() {
	if t := &r.text; t.Words[0].Shape&fold.Unspaced != 0 && len(t.Bytes) >= anchorSize && r.in.role == roleName && personal.NamesPerson(r.in.key, t.Source) {
		r.remember(t.Bytes, kindName)
	}
}

// Folding takes a Korean syllable apart into a first consonant, a vowel and perhaps a
// last consonant.
func isHangul(r rune) bool        { return r >= 0x1100 && r <= 0x11FF }
func isVowelJamo(r rune) bool     { return r >= 0x1160 && r <= 0x11A7 }
func isLastConsonant(r rune) bool { return r >= 0x11A8 && r <= 0x11FF }

// syllables counts the characters that a folded name was written with.
func syllables(name []byte) (n int) {
	for _, r := range string(name) {
		if !isHangul(r) || isVowelJamo(r) {
			n++
		}
	}
	return n
}

// koreanParticles are what may follow a name within its word, folded.
var koreanParticles = bytes.Fields(fold.Letters([]byte("은 는 이 가 을 를 의 에게 께 한테 와 과 랑 도 만 씨 님 입니다 예요 였 라고 로 으로 부터 보다")))

// isRealUnspacedName is isRealMatch for a name in a script without spaces, which lies in
// words first to last.
func isRealUnspacedName(t *fold.Text, h hit, first, last int) bool {
	name, rest := t.Bytes[h.from:h.to], t.Bytes[h.to:t.Words[last].To]
	for i := first + 1; i <= last; i++ {
		if gap := string(t.Gap(i)); syllables(name) == 2 && (gap == "，" || gap == "。" || gap == "、") {
			return false // the end of one clause and the start of the next
		}
	}
	if r, _ := utf8.DecodeRune(name); !isHangul(r) {
		return true
	}
	if next, _ := utf8.DecodeRune(rest); isLastConsonant(next) {
		return false // 김민숙 is not 김민수
	}
	opens := int(t.Words[first].From) == h.from
	if syllables(name) > 2 {
		return opens || first == last
	}
	for _, particle := range koreanParticles {
		if bytes.HasPrefix(rest, particle) {
			return opens && first == last
		}
	}
	return opens && len(rest) == 0
}

// isUnbroken reports whether nothing stands between words first to last.
func isUnbroken(t *fold.Text, first, last int) bool {
	for first < last && t.Touches(first+1) {
		first++
	}
	return first == last
}
