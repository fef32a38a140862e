# Model-written briefs for fictional clients. No prompt was tuned to them before they were measured.
- id: sash-repair-or-replace
  topic: Should you repair or replace old timber sash windows?
  kind: article
  language: en
  length: "1000-1300"
  keywords: [sash window repair cost, draught-proofing, replacement sash windows]
  notes: >-
    We get asked this on every single survey, so I'd like something to email people beforehand.
    Readers mostly own Victorian terraces and have just had a frightening quote from someone else.
    Dee has pulled together last year's job figures, attached. Use our real prices and be straight
    about when a window is too far gone. Please don't claim it pays for itself in heating bills,
    we can't show that. A small cost table would help. British spelling, and mention the survey
    once at the end, no hard sell.
  sources: [orrell-joinery-job-review.md]

- id: first-week-rescue-greyhound
  topic: Your first week at home with a retired greyhound
  kind: article
  language: en
  length: 900
  keywords: [adopting a greyhound, settling in]
  notes: >-
    For the Long Acre Hounds blog, and we'll also print it for the adoption pack. Most of our dogs
    have never lived in a house, so stairs, glass doors and shiny floors are all new. People ring us
    in a panic on day three because the dog won't eat or freezes on walks. Cover that, being left
    alone, and why you let a sleeping one lie, especially with kids about. Say what really does need
    a vet. Warm but please no "fur baby". We're in the UK.

- id: bakery-five-day-trial
  topic: What happened when our bakery stopped opening on Tuesdays
  kind: article
  language: en
  length: "800-1100"
  notes: >-
    This is for a newsletter read by other independent food business owners. First person from me
    (Marisol, owner of Tin Heron Bakery). We went from six days to five for twelve weeks and I've
    attached the notes I made with our bookkeeper. I want the honest version, including the account
    we lost. Owners will want the actual numbers but don't bury them in every figure I have. Leave
    staff names out. I'm not telling everyone to copy us, so finish with what I'd check first in
    their place.
  sources: [tin-heron-trial-notes.md]

- id: choir-reading-music
  topic: How to keep up in a choir when you can't read music
  kind: article
  language: en
  length: "700-900"
  keywords: [joining a choir, choir for beginners]
  notes: >-
    September recruitment post for Wendlebrook Community Voices. Lots of people come once, get
    handed a score and never come back. I'd like practical tricks: finding your line on the page,
    what to pencil in, who to sit next to, what to do when you're lost, practising ten minutes at
    home. Not a theory lesson. A bit of humour is welcome. We don't audition, we meet Wednesdays at
    7.30 in the Corn Hall, and the first three rehearsals are free.

- id: shinmai-hozon
  topic: お米の保存方法で味はどれだけ変わるか、米屋が8週間くらべてみた
  kind: article
  language: ja
  length: "2000-2600"
  keywords: [米 保存方法, 米 冷蔵庫, 米 虫対策]
  notes: >-
    こもれ坂米穀店のブログ用です。夏になると「前と同じ米なのに味が落ちた」と言われるので、店で保存の比較をしました。
    記録を添付します。読むのは二人暮らしから四人家族くらいのお客さんです。結局どこに置いて、何キロずつ買えばいいのかが分かるようにしてください。
    店の者で食べくらべただけなので、科学的に証明したような書き方は避けたいです。です・ます調で、表は一つくらい。量り売りの案内は最後に軽くお願いします。
  sources: [hozon-kiroku.md]

- id: hikitsugi-memo
  topic: 異動前の2週間でつくる、後任が困らない引き継ぎメモ
  kind: article
  language: ja
  length: 2400
  keywords: [引き継ぎ 書き方, 引き継ぎ資料, 異動]
  notes: >-
    事務職向けメディア「しごとの引き出し」の3月掲載分です。初めて異動する20代後半の人を想定しています。
    心構えの話より、何をどの順番で書くかを具体的に。年に一度しかない業務や、自分しか知らない例外対応が抜けがちなので、その拾い方を入れてください。
    悪い例と直した例を一組と、そのままコピーできる短いひな形がほしいです。後任がまだ決まっていない場合にも触れてください。先輩が教えてくれるくらいの口調で、説教っぽくはしないでください。

- id: spoke-and-kettle
  topic: Website with repair booking for a two-mechanic bicycle workshop
  kind: page
  language: en
  notes: >-
    We're Spoke & Kettle, 14 Tanner's Row, open Tuesday to Saturday 8 to 5.30. I'm sick of answering
    the phone with oily hands. People should pick a job, choose a drop-off day and get a reference
    they can use to change or cancel. Puncture £14, safety check £35, standard service £70, full
    strip-down £160, parts extra. E-bikes add £15 and we don't touch batteries. We can take six bikes
    a day, only one of them a strip-down. I need a view of each day's bikes where I can mark them
    ready. Pay on collection. Friendly, not a racing shop.

- id: fenwort-seeds
  topic: Online catalogue and basket for a small vegetable seed company
  kind: page
  language: en
  keywords: [open-pollinated seeds, vegetable seeds]
  notes: >-
    Fenwort Seeds sells open-pollinated veg, mostly to allotment people. Put in about 20 varieties
    for now and I'll correct them later. The thing everybody asks is "what can I sow this month?" so
    make that easy, plus a filter for things that grow in pots. Packets are £2.40 to £3.60, any five
    for £11, postage £1.95 or free from £25. Show a couple as sold out. The basket should still be
    there tomorrow. No card payments, just an order summary to print and send. We have no photos;
    I love the look of old seed packets.

- id: pitch-and-plot
  topic: Portal matching people with unused gardens to neighbours who want to grow food
  kind: page
  language: en
  notes: >-
    Pilot for the Harnby Garden Share. Owners list a patch (size, sun, tap or not, access days,
    neighbourhood) and growers browse and send a request with a few lines about themselves. The
    owner accepts or declines, and the street address only shows once they've accepted. A patch
    that's taken should drop out of the search. We're demonstrating it to the committee on one
    laptop so a simple switch between owner and grower is fine, with some made-up listings. Many
    owners are over 70, so keep the text big and the forms short.

- id: theatre-costume-store
  topic: Costume and prop loan tracker for an amateur theatre
  kind: page
  language: en
  notes: >-
    Replacing the wardrobe ledger at Quillon Street Players. Each item has a tag number,
    description, size, period and which rail or box it lives in. I need to sign several things out
    to one person for a production, with a due date, and tick them back in individually as fine,
    needs washing or needs mending. Don't let me lend something that's already out or in the mending
    pile. Overdue stuff first when I open it, please. Search, and export to a spreadsheet. I'll
    mostly be on my phone in a badly lit basement. Add a few examples I can clear.

- id: wallpaper-planner
  topic: Wallpaper roll calculator that allows for pattern repeat
  kind: page
  language: en
  notes: >-
    For customers of Maddow & Finch Decorating Supplies, who keep coming up one roll short. They
    enter each wall's width and the height, then roll size (usually 53 cm by 10.05 m), pattern
    repeat and straight or half-drop match. We allow 10 cm per drop for trimming. Show rolls needed,
    cost at their price per roll, and the working so they believe it. A little diagram of the drops
    would be lovely. Older customers measure in feet and inches. Let them save several rooms and
    print one list for the counter, with a reminder to check batch numbers.

- id: hoshimi-club
  topic: 天文同好会の案内と観望会の参加申し込みサイト
  kind: page
  language: ja
  notes: >-
    「みなせ台星見の会」のサイトをお願いします。毎月第2土曜の19時から、みなせ台公園で観望会をしています。定員は各回20名、大人500円、中学生以下は無料で保護者同伴です。
    先の3回分くらいを載せて、家族でまとめて申し込めるようにしたいです。満員ならキャンセル待ち、取り消しも自分でできるように。
    曇りや雨の日は当日15時に中止を決めるので、世話役が中止の表示を出せて、参加者名簿も見られると助かります。持ち物とよくある質問も。写真はありません。スマホで見る親御さんがほとんどです。
