"""How often the editor sends back or edits what the evaluator passed."""

import pandas as pd

from nightdesk.choices import ROLES
from nightdesk.reports import Ledger, records

QUERY = """
    WITH editions AS (
        SELECT recipe, pipeline, brief_id, edition, any_value(model) AS model,
            bool_or(decision = 'sent_back') AS sent_back, bool_or(decision = 'edited') AS edited
        FROM {decisions} WHERE passed AND comparison IS NULL GROUP BY ALL)
    SELECT recipe, pipeline, mode(model) AS model, count(*) AS reviewed,
        count(*) FILTER (sent_back) AS sent_back, count(*) FILTER (edited AND NOT sent_back) AS edited,
        count(*) FILTER (sent_back) / count(*) AS sent_back_rate,
        count(*) FILTER (sent_back OR edited) / count(*) AS overruled_rate
    FROM editions
    GROUP BY recipe, pipeline, if(recipe IS NULL, model, '')  -- Format 1 has no hashes, so its models stand in.
    ORDER BY reviewed DESC, recipe, pipeline, model"""
# A recipe's own models are those of the full level. The fixer's rows say `builder`, so that role may have two.
MODELS = """
    SELECT recipe, role,
        coalesce(string_agg(model, ' + ' ORDER BY first) FILTER (at_full), arg_min(model, first)) AS model
    FROM (SELECT recipe, role, model, bool_or(level = 'full') AS at_full, min(ts) AS first FROM {calls}
        WHERE error IS NULL AND list_contains($recipes, recipe) GROUP BY ALL)
    GROUP BY ALL"""


def overruled_by_recipe(ledger: Ledger) -> pd.DataFrame:
    """A row for each recipe. `reviewed` counts the editions that passed and that a person has since decided on.

    Each of those counts at most once: as `sent_back`, or else as `edited`. `name` has the pipeline and its models.
    """
    frame = ledger.sql(QUERY)
    hashes = list(frame.recipe.dropna())
    calls = records(ledger.sql(MODELS, recipes=hashes)) if hashes else []
    models = {(it["recipe"], it["role"]): it["model"] for it in calls}
    names = []
    for it in records(frame):
        by_role = {role: models[it["recipe"], role] for role in ROLES if (it["recipe"], role) in models}
        if len(set(by_role.values())) > 1:
            lineup = ", ".join(f"{role} {model}" for role, model in by_role.items())
        else:
            lineup = next(iter(by_role.values()), it["model"] or "unknown model")
        names.append(f"{it['pipeline']}: {lineup}")
    frame.insert(1, "name", names)
    return frame.drop(columns="model")
