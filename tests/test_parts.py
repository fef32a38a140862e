"""The list of parts in spec.md, their order, and how they are put together."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from nightdesk.errors import Failure
from nightdesk.pipelines.assembly import joined, without_part
from nightdesk.pipelines.parts import Part, ready_parts
from nightdesk.pipelines.spec import Spec
from nightdesk.snapshot import Snapshot

SCENARIO = "---\nscenarios:\n- {name: Pays, feature: pay, steps: [{do: expect, name: Paid}]}\n---\n"


def spec_with(parts):
    return Spec.parse(f"{SCENARIO}## Parts\n\n{parts}\n\n## Criteria\n\n- good: It is good.\n", "spec.md")


def test_parts_as_a_person_would_type_them():
    spec = spec_with(
        "### shop:\u00a0The shop\nSells things.\n* files: `shop.html`, shop.js\n"
        "- pay: Takes a payment.\nLength： 1,200 words\n"
        "###Gift cards: a new idea\n- Three amounts\n- Needs: shop, gone\n### ~~Blog~~\nNot now."
    )
    shop, cards = spec.parts
    assert (shop.files, shop.length, list(shop.features)) == (["shop.html", "shop.js"], 1200, ["pay"])
    assert (cards.id, cards.job, cards.needs, cards.length) == (
        "gift-cards-a-new-idea",
        "- Three amounts",
        ["shop"],
        1200,
    )
    assert "Blog" not in spec.body
    assert (len(spec.checks.scenarios), spec_with("### Other").checks.scenarios) == (1, [])


@pytest.mark.parametrize(
    ("parts", "said"),
    [
        ("- Gift cards", "begins with a heading"),
        ("### A\n### a", "a name of its own"),
        ("### A\n- Files: ../up.html", "no plain relative path"),
        ("### A\n- Length: lots", "is not a count"),
        ("\n".join(f"### Part {number}" for number in range(81)), "the limit is 80"),
    ],
)
def test_an_unclear_list_is_refused_with_the_cause(parts, said):
    with pytest.raises(Failure, match=said):
        spec_with(parts)


@given(st.lists(st.sets(st.sampled_from("abcdef"), max_size=2), min_size=1, max_size=8), st.randoms())
def test_no_part_is_made_beside_one_that_changes_an_earlier_parts_file(files, dice):
    parts = [Part(f"p{at}", "", files=sorted(names)) for at, names in enumerate(files)]
    done, running = [], set()
    while len(done) < len(parts):
        running |= {part.id for part in ready_parts(parts, True, done, ())}
        assert running
        assert done or running == {"p0"}
        for at, part in enumerate(parts):
            is_shared = not part.files or any(set(part.files) & earlier for earlier in files[:at])
            assert not (part.id in running and is_shared and len(running) > 1)
        done.append(ended := dice.choice(sorted(running)))
        running.remove(ended)


@given(st.permutations(range(5)))
def test_sections_come_out_in_the_specs_order_whichever_ends_first(order):
    code = "```sh\n## not a heading\n```"
    whole, titles = Snapshot({"a.md": b"# Guide\n"}), [f"Step *{number}*" for number in range(5)]
    for number in order:
        part = f"# Its own title\n\nText {number}.\n\nUnder\n---\n\n{code}\n"
        whole = joined(whole, "a.md", titles[number], titles[number + 1 :], {"a.md": part.encode()})
    sections = [f"## {title}\n\nText {number}.\n\n### Under\n\n{code}\n" for number, title in enumerate(titles)]
    assert whole["a.md"].decode() == "\n".join(["# Guide\n", *sections])
    shorter = without_part(whole, "a.md", titles[2], [])["a.md"].decode()
    assert shorter.strip() == "\n".join(["# Guide\n", *sections[:2], *sections[3:]]).strip()


def test_notes_that_open_with_their_parts_title_have_it_once():
    notes = b"## Stock\n\nReplace the list.\n\n## Connect\n\nNothing.\n"
    whole = joined(Snapshot({}), "index.html", "Stock", [], {"HANDOVER.md": notes})
    assert whole["HANDOVER.md"] == b"## Stock\n\nReplace the list.\n\n### Connect\n\nNothing.\n"
