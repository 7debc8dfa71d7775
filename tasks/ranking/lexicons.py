"""The imported lexicons."""

from duckdb import DuckDBPyConnection

from models.erai.lexicon import Lexicon


def imported_lexicons(db: DuckDBPyConnection) -> list[Lexicon]:
    """One for each role and language. A word that several files list gets its mean score."""
    rows = db.execute(
        "SELECT role, language, list(token ORDER BY token), list(score ORDER BY token) FROM "
        "(SELECT role, language, token, round(avg(score), 9) AS score FROM lexicons GROUP BY ALL) "
        "GROUP BY role, language ORDER BY role, language"
    ).fetchall()
    return [
        Lexicon(role=role, language=language, scores=dict(zip(tokens, scores, strict=True)))
        for role, language, tokens, scores in rows
    ]
