/* Cuts an expression into tokens. */
#pragma once

#include "base/arena.h"

typedef enum {
    TOKEN_END,
    TOKEN_WORD,
    TOKEN_QUOTED_NAME,
    TOKEN_STRING,
    TOKEN_NUMBER,
    TOKEN_SYMBOL,
} TokenKind;

typedef struct {
    TokenKind kind;
    Text text; /* as written, quotes included */
} Token;

/* Replaces `token` with the one after it. Start with an empty token at the start of `source`. */
MUST_USE bool token_next(Text source, Token *token, Error *error);

/* Whether it is this keyword, in any letter case, or this symbol. */
bool token_is(Token token, const char *word);

/* What it stands for: without its quotes, and with doubled ones single. */
MUST_USE char *token_content(Arena *arena, Token token, Error *error);
