"""Learning from the editor: how often they overrule the evaluator, and what they keep asking for."""
