# Model-written briefs for fictional clients. No prompt was tuned to them before they were measured.
- id: dental-no-shows
  topic: How one dental practice cut missed appointments without charging a fee
  kind: article
  language: en
  length: "900-1200"
  keywords: [reduce dental no-shows, appointment reminders]
  notes: >-
    Case study for the Larkmead Practice Advisers blog. Readers are practice managers who have
    heard every software pitch going. Attached are my write-up and bits of the interview with Priya
    at Alder Quay. She's approved the quotes, so don't polish them. I want someone to be able to
    try the same thing on Monday. Include the before and after and the bit that didn't work. We
    changed several things close together so go carefully on what caused what. UK English, one
    line about us at the end is plenty.
  sources: [alder-quay-project-notes.md]

- id: first-pottery-glaze-faults
  topic: Why your glaze crawled, ran or pinholed, and what to do next time
  kind: article
  language: en
  length: 1200
  keywords: [glaze faults, glaze crawling, pinholes in glaze]
  notes: >-
    For members at Slipway Clay Studio who have done the beginners' course and now work on their
    own. They dip in our studio glazes and we fire everything to cone 6, so advice about changing
    recipes or kiln schedules is useless to them. Stick to what they control: dusty bisque, stirring,
    thickness, layering, clean foot rings. Help them work out which fault they've got from looking
    at the pot. Say when a refire is worth it and when not to eat off it. Reassuring, everyone
    ruins a mug.

- id: library-fines-year-on
  topic: One year without overdue fines at Cobalt Falls Public Library
  kind: article
  language: en
  length: "700-950"
  notes: >-
    Piece for the town newsletter, based on the director's memo to the board (attached). Plenty of
    residents thought nobody would ever bring a book back, and they deserve a proper answer and not
    a victory lap. Say what it cost, what improved and what got worse. People still mix up late
    fines and lost-book charges so please make that clear. Plain American English, no library
    jargon like "circulation". End with what to do if you've been staying away because of an old
    balance.
  sources: [board-memo-fine-free.md]

- id: interview-a-grandparent
  topic: How to record a grandparent's life story with just your phone
  kind: article
  language: en
  length: "1000-1400"
  keywords: [family history interview, questions to ask grandparents]
  notes: >-
    November post for my blog, The Shoebox Archive, in time for family visits. Everything out there
    is a list of 100 questions, which I don't want. Give maybe ten good ones and explain how to
    follow up when the answer is "oh, nothing much happened". Also where to put the phone, how long
    to go for, asking permission, what to do if it gets upsetting, and saving the file somewhere
    it'll survive. No gear recommendations. Please don't make up stories about my own family,
    I'll add one myself.

- id: danchi-noriai
  topic: 高齢化した団地で乗り合い送迎を半年試してわかったこと
  kind: article
  language: ja
  length: "2400-3000"
  keywords: [高齢者 移動支援, 乗り合い送迎, 自治会]
  notes: >-
    地域づくりの情報誌「まちの縁側」ウェブ版に載せる事例紹介です。読者は、同じことを考えている他地域の自治会役員や市の担当者。
    添付の報告書をもとにお願いします。いい話で終わらせず、お金が足りるのか、運転する人が続くのかをきちんと書いてください。
    途中で予約方法を変えた話は参考になると思います。利用者の声は報告書にあるものだけ使ってください。制度の解説には深入りしなくて結構です。です・ます調で。
  sources: [noriai-houkoku.md]

- id: kawagutsu-ame
  topic: 雨でびしょ濡れになった革靴、その夜と翌日以降にやること
  kind: article
  language: ja
  length: "1800-2200"
  keywords: [革靴 雨 手入れ, 革靴 乾かし方, 雨ジミ]
  notes: >-
    靴修理店「くつ工房ひなた橋」の梅雨前のコラムです。濡れて帰ってきて玄関でスマホ検索している人が読むので、まず今やることから書いてください。
    専用の道具は持っていない前提で、新聞を取っていない家も多いです。ドライヤーで乾かして革を割ってしまう方が毎年いるので、そこは強めに。
    白い粉が出たときとカビの見分け方、スエードは扱いが違うことも一言。自分で直せないときは店へ、見積もりは無料です。職人が落ち着いて話す感じでお願いします。

- id: momo-window
  topic: Pre-order site for a Nepali dumpling takeaway with timed collection
  kind: page
  language: en
  notes: >-
    Momo Window is a hatch on Carder Lane, Thursday to Sunday, 5 to 9pm. Eight momos a portion:
    chicken £7.50, pork £7.50, veg £6.50 (vegan), paneer £7. Steamed, fried for 50p more, or in jhol
    soup for £1.50 more. Everything has wheat, the jhol has sesame, paneer has milk. Customers pick
    a 15-minute collection slot and we can only do ten portions per slot, that's the important bit.
    They pay at the hatch. My sister needs a kitchen screen with orders in time order and a
    sold-out button. Bright and bold, please, no mountains.

- id: runout-groove-records
  topic: Browsable stock catalogue for a second-hand record shop
  kind: page
  language: en
  notes: >-
    Site for Runout Groove Records. Every record is a one-off so no quantities. Make up thirty or
    so with invented bands, across jazz, soul, folk and post-punk, £6 to £90. Our lot want to search,
    filter by genre, decade and condition, and see what's just come in. Record and sleeve are graded
    separately (NM, VG+, VG, G), and explain that for newcomers. They can put up to four on hold for
    48 hours and collect in the shop, and keep a want list. No cover scans so do something with type
    and colour. Should feel like flicking through a crate.

- id: dep-musicians
  topic: Board where bands find stand-in musicians for single gigs
  kind: page
  language: en
  notes: >-
    Working name is Dep Desk. Bandleaders post a gig with date, town, instrument, fee, and whether
    you have to read charts. Fee is compulsory, no "great exposure". Players set up a short profile,
    see gigs for their instruments and put their hand up. The leader compares who's applied and
    books one, and the rest see it's filled. A player mustn't end up booked twice on one night, and
    if they pull out the gig reopens. It's a prototype to show the local musicians' association, so
    sample people and no real logins. Mostly used on phones.

- id: school-kitchen-log
  topic: Daily fridge temperature and closing checks log for a school kitchen
  kind: page
  language: en
  notes: >-
    For the tablet in the kitchen at Birchmoor Primary. We have three fridges and two freezers,
    checked morning and afternoon on school days. Our limits are 5°C for fridges and minus 18 for
    freezers. If a reading is too warm, staff must write what they did about it before it saves.
    Initials on everything. There's also a closing list: gas off, bins out, probe cleaned, back door
    locked. I want to see missed checks at a glance and print a month for the inspector. Corrections
    should keep the original visible. Big buttons, and make minus numbers easy to type.

- id: shared-house-rent
  topic: Calculator for splitting rent and bills fairly in a shared house
  kind: page
  language: en
  keywords: [rent split calculator, shared house bills]
  notes: >-
    Tool for the Eastmere Students' Union housing advice pages. Put in total rent, the bedrooms and
    their sizes, and who's in each (sometimes a couple). Part of the rent is for shared space and
    split per head, the rest goes by room size, and they should be able to slide that balance. An
    en suite counts for a bit extra. Bills split by the days each person lived there. It has to add
    up to the penny or there will be rows. Remember their house, compare with an equal split, and
    give a summary to paste in the group chat.

- id: furuhon-ichi
  topic: 商店街の一箱古本市の案内と出店申し込みサイト
  kind: page
  language: ja
  notes: >-
    「つばめ小路 一箱古本市」のサイトです。毎年11月の第2日曜、10時から16時、雨天は公民館で開催します。
    会場は八幡さま前12箱、銭湯横8箱、旧郵便局10箱の三か所。出店料は一箱1,000円で当日払い、一人二箱までです。
    出店したい人が空きを見て、屋号とひとこと紹介を入れて申し込むと、出店者一覧に載るようにしてください。
    お客さんはジャンルで店を探して「行きたい」に保存できると便利です。11時の読み聞かせと14時の製本教室の案内、かんたんな会場図も。手づくりのチラシのような雰囲気が好きです。
