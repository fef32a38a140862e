"""What code finds in an article, and the ordinary work that it lets through."""

from pathlib import Path

import pytest
from support import write_files

from nightdesk.checks.article import check_article
from nightdesk.checks.assets import check_links
from nightdesk.checks.findings import Demands
from nightdesk.checks.inherited import new_and_inherited
from nightdesk.sites.index import SiteIndex
from nightdesk.sites.site import open_site

POLITE = "朝は早く起きます。窓を開けて風を入れます。それから湯を沸かします。\n\n"
PLAIN = "朝は早く起きる。窓を開けて風を入れる。それが日課である。\n\n"


def findings(body, is_native=False):
    return check_article(f"# Title\n\n{body}\n", Demands(), is_native).findings


def failed(body, is_native=False):
    return {finding.check for finding in findings(body, is_native)}


def sample(label, code, lead_in="Save this."):
    return f"{lead_in}\n\n```{label}\n{code}\n```"


@pytest.mark.parametrize(
    ("label", "code", "right", "wrong"),
    [
        ("python", "def area(r):\n    return 3 * r", "):", ")"),
        ("py:app.py", "if ready:\n    go()\n    stop()", "    stop", "  stop"),
        ("python", 'print(f"{len(rows)} rows")', '")', '"'),
        ("python", "class A:\n    def f(self): ...\nprint(A())", "A())", "A()"),
        ("js", "const a = {\n  b: 1,\n  c: [...d],\n};", "1,", "1"),
        ("ts", "function f(a: number) {\n  if (a) {\n    g();\n  }\n}", "  }\n", ""),
        ("jsx", "const A = () => <p><b>Loading...</b> Q & A</p>;", "</b>", ""),
        ("json", '{\n  "a": 1,\n  "b": 2\n}', "2", "2,"),
        ("json", '{\n  "a": 1,\n  "b": 2\n}', "1,", "1"),
        ("yaml", "jobs:\n  test:\n    if: ${{ ok }}\n    name: b", "    name", "   name"),
        ("toml", '[tool]\nname = "a"', '"a"', '"a'),
        ("bash", 'for f in *.txt; do\n  echo "$f"\ndone', "\ndone", ""),
        ("sh", 'if [ -f a ]; then\n  echo "it\'s here"\nfi', 'here"', "here"),
        ("go", 'func main() {\n\tfmt.Println("a")\n}', '")', '"'),
        ("rust", "fn main() {\n    let a = 1;\n    go(a);\n}", "1;", "1"),
        ("java", "class A {\n  int a = 1;\n  int b = 2;\n}", "1;", "1"),
        ("css", "a:hover {\n  color: red;\n  margin: 0;\n}", "red;", "red"),
        ("css", "a {\n  color: red;\n}\n\nb {\n  top: 0;\n}", "red;\n}", "red;"),
        ("css", "a {\n  top: calc(1px + 2em);\n}", ")", ""),
        ("sql", "SELECT a, count(*)\nFROM t\nGROUP BY a;", "(*)", "(*"),
        ("sql", "SELECT a, b\nFROM t\nWHERE a > 1;", "FROM", "FORM"),
        ("sql", "SELECT a, b\nFROM t;", "SELECT", "SELCT"),
        ("sql", "CREATE TABLE t (\n  a int,\n  b text\n);", "int,", "int"),
    ],
)
def test_a_sample_passes_until_it_is_broken(label, code, right, wrong):
    assert findings(sample(label, code)) == []
    assert failed(sample(label, code.replace(right, wrong))) == {"code"}


@pytest.mark.parametrize(
    ("label", "code"),
    [
        ("python", ">>> 1 +\\\n... 2\n3"),
        ("python", "except OSError:\n    # Try again later.\n"),
        ("python", '"retries": 3,\n"wait": 5,'),
        ("python", "type Pair[T] = tuple[T, T]"),
        ("python", "!pip install rich\nimport rich"),
        ("python", "sorted(rows, *, key=None) -> list"),
        ("python", "def f():\n-    return 1\n+    return 2"),
        ("js", "plugins: [a()],\nserver: { port: 1 },"),
        ("js", "const a = { ... };"),
        ("ts", "async load(id: string): Promise<void> {\n  await go(id);\n}"),
        ("jsx", "<A />\n<B />"),
        ("tsx", "onClick={() => {\n  go();\n}}"),
        ("json", '"scripts": {\n  "a": "b" // why\n},'),
        ("json", '{"id": <your id>}'),
        ("json", '{"a": 1}\n{"a": 2}'),
        ("yaml", "{{- if .Values.on }}\na: !Ref b\n{{- end }}"),
        ("toml", "a = 1\n# or\na = 2"),
        ("bash", "$ make\nmake: it's up to date"),
        ("bash", "git clone <address>"),
        ("bash", "Warning: it's out of date"),
        ("go", "func (s *Set) Map[T any](f func() T) T"),
        ("go", 'Name string `json:"name"`'),
        ("rust", "Some(a) => a,\nNone => 0,"),
        ("rust,compile_fail", "fn f( {"),
        ("css", "color: red;\ntop: 0;"),
        (
            "css",
            "@layer a, b;\n@container card (400px <= width) {\n  a,\n  b:has(> i) {\n"
            '    grid-area:\n      "a"\n      "b";\n    &:hover { --x: ; }\n  }\n}',
        ),
        ("sql", "WHERE a > 1"),
        ("sql", "SELECT TOP 3 a FROM [t];"),
        ("text", "def f(:"),
    ],
)
def test_fragments_sessions_and_templates_are_no_faults(label, code):
    assert findings(sample(label, code)) == []


@pytest.mark.parametrize(
    ("lead_in", "is_excused"),
    [
        ("This raises a `SyntaxError`.", True),
        ("Here is the broken version.", True),
        ("次のコードは動きません。", True),
        ("This handles errors and rejects invalid input.", False),
        ("That was a syntax error. Here is the fixed version.", False),
        ("エラーになる場合は、次のようにします。", False),
    ],
)
def test_code_that_is_presented_as_wrong_may_be(lead_in, is_excused):
    assert failed(sample("python", "if a\n    go()", lead_in)) == (set() if is_excused else {"code"})


@pytest.mark.parametrize(
    "body",
    [
        POLITE + "これが一日の始まりである。",
        POLITE
        + "茶葉は缶に入れて、日の当たらない涼しい棚にしまっておく。封を切ったものは一か月ほどで使い切るようにする。",
        PLAIN + "茶は濃いめに入れます。",
    ],
)
def test_a_change_of_register_is_found(body):
    assert failed(body) == {"register"}


@pytest.mark.parametrize(
    "body",
    [
        POLITE + "祖母は「朝が勝負だ。寝坊は損である。」と言いました。",
        POLITE + "> 朝は一日の要である。\n\n- 湯は熱めが基本だ。\n\n*図1 朝の台所である。*",
        POLITE + "湯を注ぐ。少し待つ。これだけです。",
        POLITE + "もう限界だ。そう思った日もあります。",
        PLAIN + "客は「おいしいです。」と言った。鳥の声で目を覚ます。",
    ],
)
def test_quotations_lists_captions_and_varied_endings_keep_the_register(body):
    assert findings(body) == []


@pytest.mark.parametrize(
    ("body", "check"),
    [
        (r"Do this.\n\n- Sand it.\n- Oil it.", "escape"),
        (r"Meet at the caf\u00e9.", "escape"),
        ("Salt &amp;amp; pepper.", "escape"),
        ("It is <b>hot</b> now.", "tag"),
        ("One&lt;br&gt;two.", "tag"),
        ("All done.\n\n</answer>", "tag"),
        ('See {{< figure src="a.png" >}} here.', "tag"),
        ("Ask [insert name] first.", "placeholder"),
        ("It costs $XXX a year.", "placeholder"),
        ("結果です（ここに図を挿入）。", "placeholder"),
        ("結果は【グラフを挿入】のとおりです。", "placeholder"),
    ],
)
def test_what_should_not_show_is_found(body, check):
    assert failed(body) == {check}


@pytest.mark.parametrize(
    "body",
    [
        r"Split on `\n`, open C:\new\n1, and add salt &amp; pepper.",
        r"A line ends with \n, the newline character.",
        "The <div> element holds a Vec<T>.",
        "| a |\n|---|\n| one<br>two |",
        "Writes (INSERT and UPDATE) are slow in Vim (insert mode), so press [Enter] or click [Add link].",
        "The key looks like sk-XXXX, and the comment is a TODO.",
        "［挿入］タブで行を足します（行の挿入）。理由もあります（後で説明します）。",
    ],
)
def test_ordinary_brackets_capitals_and_signs_pass(body):
    assert findings(body) == []


def test_a_sites_own_post_may_have_its_tags():
    body = "{{< note >}}Mind <b>this</b>.{{< /note >}}\n\n{% highlight sh %}\n# TODO: a\\n\n{% endhighlight %}"
    assert findings(body, is_native=True) == []


def test_old_faults_are_known_again_after_an_edit_has_moved_them():
    old = POLITE + "これが日課である。塩&amp;amp;胡椒です。\n\n" + sample("json", '{"a": 1,}')
    now = findings("新しい段落です。\n\n" + old + "\n\n" + sample("python", "go(1"))
    new, inherited = new_and_inherited(now, findings(old))
    assert ([it.check for it in new], {it.check for it in inherited}) == (["code"], {"code", "register", "escape"})


@pytest.mark.parametrize(
    ("link", "is_dead"),
    [
        *[(it, True) for it in ("[a](/posts/none/)", "[a](other.md)", "![a](/images/none.png)", "[a](#prices)")],
        *[(it, False) for it in ("[a](/shop/#top)", "![a](./pot.png)", "[a](mailto:a@example.com)", "[a](#:~:text=a)")],
        *[(it, False) for it in ("[a](#whats-in-v20)", "[a](#水やり)", "[a](https://example.com/#x)")],
        ("[a](/sho)", True),
    ],
)
def test_with_no_site_a_link_must_be_given_or_in_the_piece(link, is_dead):
    article = f"# T\n\n{link}\n\n## What's in v2.0?\n\n## 水やり\n"
    assert len(list(check_links(article, {"pot.png"}, None, "Link to /shop."))) == int(is_dead)


def test_the_command_looks_in_the_files_folder_and_on_its_site(cli):
    def dead(name):
        return [it["what"] for it in cli("check", name, "--json").objects[0]["findings"]]

    links = "![A pot](pot.png) [Figs](/posts/figs/) [Limes](/posts/limes/)\n"
    post = '+++\ntitle = "Pots"\n+++\nSee [figs]({{< ref "figs" >}}). {{< figure src="/gone.png" >}}\n\n' + links
    write_files(Path("loose"), {"a.md": f"# Pots\n\n{links}", "pot.png": "x"})
    write_files(Path("blog"), {"hugo.toml": 'baseURL = "https://example.com/"\n'})
    write_files(
        Path("blog/content/posts"),
        {"figs.md": "---\ntitle: Figs\n---\nText.\n", "pots/index.md": post, "pots/pot.png": "x"},
    )

    assert dead("loose/a.md") == [f"The page /posts/{name}/ does not exist." for name in ("figs", "limes")]
    assert [it.split()[0] for it in dead("blog/content/posts/pots/index.md")] == ["/posts/limes/", "/gone.png"]
    Path("nightdesk.toml").write_text('site = "hugo"\npublish_to = "blog"\n')
    assert [it.split()[0] for it in dead("loose/a.md")] == ["/posts/limes/"]
    assert not Path("workspace").exists()

    SiteIndex(open_site("hugo", "blog"), Path("workspace/.cache")).refresh()
    write_files(Path("blog/content/posts"), {"limes.md": "---\ntitle: Limes\n---\nText.\n"})
    assert dead("loose/a.md") == []


@pytest.mark.parametrize("between", ["\n\n", "  \n"])
def test_a_letter_may_end_with_its_sign_off(between):
    letter = f"Until Saturday, then.\n\nYours, from a safe distance from the digging,{between}"
    assert "ending" not in failed(letter + "The Secretary, Hollin Lane Allotment Society")
    assert "ending" in failed(letter + "The Secretary of the")
    assert "ending" in failed("Until Saturday, then.\n\nThe Secretary will bring")


@pytest.mark.parametrize("last", ["All of us at Tare & Comb", "Wen Li, Head of Support", "cheers,\nsam"])
def test_a_letter_may_end_with_a_bare_signature(last):
    assert "ending" not in failed(f"We'll start by believing you.\n\n{last}")


@pytest.mark.parametrize("last", ["However", "We then drove to Paris", "If it rains,\nwe will all go"])
def test_a_broken_off_sentence_is_no_signature(last):
    assert "ending" in failed(f"We'll start by believing you.\n\n{last}")
