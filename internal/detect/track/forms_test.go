package track

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"crosswire/internal/proptest"
)

func TestValuesAreCaughtInTheFormsThatPeopleUse(t *testing.T) {
	for _, c := range []struct {
		name, read     string
		caught, passed []string
	}{
		{
			"glued to Japanese", "私のカードは4539148803436467でした。連絡先はkm77@example.comです。",
			[]string{"4539 1488 0343 6467", "km77@example.com", "番号は４５３９１４８８０３４３６４６７です", "宛先はkm77@example.comまで"},
			[]string{"カードは届きましたか。連絡先はinfo@example.comです。", "番号は4539148803436468です"},
		},
		{
			"glued to Chinese, Korean and Thai", "客户的手机是13812345679请回电。 계좌는48213977입니다 รหัสคือACC-77120934ครับ 残高は７３９１４円",
			[]string{"13812345679", "번호48213977로", "ACC-77120934", "共73914元"},
			[]string{"手机是13812345670请回电", "共173914元"},
		},
		{
			"a sentence with numbers in it", "第3四半期の売上は12億円で前年より8割減った",
			[]string{"実は第3四半期の売上は12億円で前年より8割減ったそうです"},
			[]string{"第3四半期の予定は12月に決めます"},
		},
		{
			"names under name", `[{"name":"王伟"},{"name":"欧阳娜娜"},{"name":"김민수"},{"name":"이준"},{"name":"山田 太郎"},{"name":"佐藤花子"},{"name":"数据库"},{"name":"高级版"},{"name":"김치"}]`,
			[]string{"请把合同发给王伟先生。", "我昨天见到欧阳娜娜了", "어제 김민수에게 보냈습니다", "이준은 휴가 중입니다", "明日は山田太郎さんが来ます", "担当は佐藤花子です"},
			[]string{"请检查数据库的连接。", "我想升级到高级版", "김치는 맛있어요", "他是国王，伟大的国王。", "어제 김민숙에게 보냈습니다", "이준비물을 챙기세요", "이 준비는 끝났습니다", "山田線は運休です"},
		},
		{
			"names under a heading", "姓名,部门,城市\n张晓明,销售,上海\n\n氏名：小鳥遊六花\n이름: 박서연\n",
			[]string{"我们和张晓明谈过了", "小鳥遊六花様へ", "박서연님이 오셨어요"},
			[]string{"上海的销售部门很忙", "氏名を入力してください", "이름을 적어 주세요"},
		},
		{
			"a date of birth", `{"date_of_birth":"1984-03-07","created":"2021-05-19"}`,
			[]string{
				"March 7, 1984", "03/07/1984", "7.3.1984", "07.03.84", "3/7/84", "the 7th of March 1984", "Mar. 7th, '84", "7-Mar-84", "07MAR1984",
				"7. März 1984", "7 de marzo de 1984", "1984年3月7日", "1984년 3월 7일", "the seventh of March, 1984", "07031984", "1984/3/7",
			},
			[]string{"March 8, 1984", "July 3, 1984", "March 7, 2024", "March 1984", "version 3.7.84", "sizes 3, 7, 84", "May 19, 2021", "at 3:07:84"},
		},
		{
			"a date of birth in words", "dob: 21 November 1979\nShe was born on June 2nd, 1991 and joined on 4 May 2015.",
			[]string{"1979-11-21", "11/21/79", "November twenty-first, 1979", "1991-06-02"},
			[]string{"1979-11-22", "2015-05-04"},
		},
		{
			"amounts", `{"salary":84250.5,"balance":4321.5,"owed":"7,612.30"}`,
			[]string{"84.250,50 €", "84 250,50", "$84,250.50", "84'250.5", "4.321,50", "4,321.50", "7612.3", "7.612,3"},
			[]string{"84,25 €", "184.250,50 €", "4.321,55", "84,250,500", "7612.35"},
		},
		{
			"amounts with a decimal comma", "Das Gehalt beträgt 84.250,50 € und der Bonus 17 346,20 €, die Miete 23.718 €. Also ₹1,93,417.25",
			[]string{"84250.5", "84,250.50", "17346.2", "23718", "193417.25"},
			[]string{"84.25", "250,50", "17346200"},
		},
		{
			"numbers in words", `{"card":"4539148803436467","salary":84257,"note":"she read out seven three oh nine two eight one six"}`,
			[]string{
				"four five three nine one four eight eight zero three four three six four six seven",
				"it is forty-five thirty-nine, fourteen eighty-eight, oh three forty-three, sixty-four sixty-seven, I think",
				"four five three nine one four double eight oh three four three six four six seven",
				"eighty-four thousand two hundred and fifty-seven", "73092816",
			},
			[]string{"four five three nine one four eight eight zero three four three six four six eight", "eighty-four thousand two hundred", "one two three four five six"},
		},
		{
			"private hosts", "Use payroll-primary.corp.internal:5432 or https://wiki.corp.acme.com/ or nas-02.local. See api.github.com, host.docker.internal, threading.local and com.google.common.internal",
			[]string{"ssh payroll-primary.corp.internal", "wiki.corp.acme.com", "nas-02.local"},
			[]string{"api.github.com", "host.docker.internal", "threading.local", "com.google.common.internal", "the primary payroll run", "acme.com"},
		},
		{
			"share links", `{"a":"https://files.example.com/s/blue-river-happy-table","share_url":"https://example.net/quiet-green-window",` +
				`"b":"See https://docs.python.org/3/library/shared-memory.html","c":"https://example.org/help/share/how-to-share-a-folder","d":"https://example.org/pricing/small-business-plans"}`,
			[]string{"get it at https://files.example.com/s/blue-river-happy-table?dl=1", "example.net/quiet-green-window"},
			[]string{
				"https://docs.python.org/3/library/shared-memory.html", "https://example.org/help/share/how-to-share-a-folder",
				"https://example.org/pricing/small-business-plans", "https://files.example.com/", "a quiet green window",
			},
		},
		{
			"share links with short codes", `["Join https://meet.google.com/abq-rtyx-wpl","see https://calendly.com/d/ckw-xyz-qrs","at https://example.com/s/Xk3pQz",` +
				`"https://meet.google.com/landing","https://www.dropbox.com/signup","https://drive.example.com/sign-in","https://example.org/rfc9110"]`,
			[]string{"https://meet.google.com/abq-rtyx-wpl", "https://calendly.com/d/ckw-xyz-qrs", "example.com/s/Xk3pQz"},
			[]string{"https://meet.google.com/abq-rtyx-wpm", "https://meet.google.com/landing", "https://www.dropbox.com/signup", "https://drive.example.com/sign-in", "https://example.org/rfc9110"},
		},
		{
			"names that no list has", `["Vrenolik resigned last week.","It was Oszwel who broke his arm.","Terraform manages the network.","Our builds need Bazelisk now."]`,
			[]string{"What about Vrenolik?", "Ask Oszwel."},
			[]string{"Terraform is slow today.", "Install Bazelisk first."},
		},
		{
			"parts of an address", "Send it to 4410 Lindenallee 27\n Apt. 382\n Kassel",
			[]string{"Lindenallee 27", "Apt. 382"},
			[]string{"Apt. 383", "4410", "a trip to Kassel"},
		},
		{
			"names in small letters", `[{"first_name":"ngozi"},{"text":"spoke to thandiwe okonkwo about it"},{"text":"customer zorvath quenneville rang"},{"text":"restart nginx with systemctl"},{"name":"redis"}]`,
			[]string{"Ask Ngozi.", "Thandiwe Okonkwo", "zorvath quenneville"},
			[]string{"nginx needs systemctl", "the customer rang", "we use redis"},
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			ix := flow(t, textResult(c.read))
			wantCaught(t, ix, c.caught...)
			wantPassed(t, ix, c.passed...)
		})
	}
}

func TestAnyMixOfFormsGivesSpansInsideTheText(t *testing.T) {
	pieces := strings.Split("7|03|84|1984|250|7th|07MAR1984|March|of|first|twenty|four|double|hundred|and|oh|born|王伟|김민수|年|姓名|：|４|€|"+
		"https://|s|corp|internal|Apt|Street|Zorvath|thandiwe|my name is|he| | | |, |.|,|-|/|:|@|\n|\u200b", "|")
	proptest.Check(t, func(rt *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(pieces), 0, 24).Draw(rt, "pieces"), rapid.SampledFrom([]string{"", " "}).Draw(rt, "gap"))
		testHasher.Known(textResult(text))
		ix := flow(t, textResult(text), body(`{"dob":"1984-03-07","name":`+string(marshal(text))+`}`))
		for _, m := range send(ix, text).Matches {
			if m.Start > m.End || m.End > len(m.Leaf.Text()) {
				rt.Fatalf("span %d to %d in %q", m.Start, m.End, m.Leaf.Text())
			}
		}
	})
}
