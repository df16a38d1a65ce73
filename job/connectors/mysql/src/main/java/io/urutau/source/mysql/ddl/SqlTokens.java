package io.urutau.source.mysql.ddl;

import io.urutau.plan.TableName;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import java.util.stream.Collectors;
import java.util.stream.IntStream;

/**
 * An SQL statement split into tokens: words, quoted names, strings and signs. That is enough to
 * tell which tables the statement is about, whatever syntax the rest of it uses.
 */
public final class SqlTokens {
  private static final Set<String> WRITES =
      Set.of("INSERT", "UPDATE", "DELETE", "REPLACE", "LOAD", "SELECT", "WITH", "DO", "CALL", "(");

  private static final Pattern NUMBER =
      Pattern.compile(
          "(?i)(?<![\\w`\".])(?>(\\d+\\.?\\d*|\\.\\d+)(e[+-]?\\d+)?)(?![\\w$\\P{ASCII}])");

  private static final int HEAD_CHARACTERS = 500;

  /** One token. Its {@code text} has no quotes, and a {@code quoted} token is never a keyword. */
  private record SqlToken(String text, boolean quoted, boolean string) {}

  private final String text;
  private final String database;
  private final boolean ansiQuotes;
  private final boolean backslashEscapes;
  private final List<SqlToken> tokens = new ArrayList<>();
  private boolean inVersionComment;

  /** Splits the text as a session with this default database and these modes did. */
  public SqlTokens(String text, String database, boolean ansiQuotes, boolean backslashEscapes) {
    this.text = text;
    this.database = database;
    this.ansiQuotes = ansiQuotes;
    this.backslashEscapes = backslashEscapes;
    // A statement that writes rows can be huge, and only its first word is needed.
    for (int at = 0; at < text.length() && !writesRows(); ) {
      at = scan(at);
    }
  }

  /**
   * Splits an expression. A plus sign is put first, because a statement that starts with a bracket
   * counts as a write and is not split further.
   */
  static SqlTokens ofExpression(String text) {
    return new SqlTokens("+ " + text, "", false, true);
  }

  /** Returns whether the statement changes rows, or may do so through a function that it calls. */
  public boolean writesRows() {
    return WRITES.contains(name(0).toUpperCase(Locale.ROOT));
  }

  /** Returns whether the statement is a CREATE INDEX or a DROP INDEX. */
  public boolean changesIndex() {
    boolean qualified = is(1, "UNIQUE") || is(1, "FULLTEXT") || is(1, "SPATIAL");
    return (is(0, "CREATE") || is(0, "DROP")) && is(qualified ? 2 : 1, "INDEX");
  }

  public boolean startsWith(String... words) {
    return is(0, words);
  }

  /** Returns whether these keywords occur anywhere, one directly after another. */
  public boolean has(String... words) {
    return find(words) >= 0;
  }

  /** Returns a token without its quotes, or an empty string past the last token. */
  public String name(int index) {
    return index < tokens.size() ? tokens.get(index).text() : "";
  }

  /** Returns the tokens from this one on, joined without spaces. */
  public String joinedFrom(int index) {
    return tokens.stream().skip(index).map(SqlToken::text).collect(Collectors.joining());
  }

  /**
   * Returns whether this name is a word near the start of the statement, where a write names its
   * tables. It may also be a column, or part of a string.
   */
  public boolean mentions(String name) {
    return Pattern.compile("(?iu)(?<![\\w$])" + Pattern.quote(name) + "(?![\\w$])")
        .matcher(text)
        .region(0, Math.min(text.length(), HEAD_CHARACTERS))
        .find();
  }

  String database() {
    return database;
  }

  String text() {
    return text;
  }

  int size() {
    return tokens.size();
  }

  boolean is(int index, String... words) {
    for (int i = 0; i < words.length; i++) {
      if (!name(index + i).equalsIgnoreCase(words[i]) || tokens.get(index + i).quoted()) {
        return false;
      }
    }
    return true;
  }

  /** Returns how deeply the statement's brackets are nested. */
  int depth() {
    int deepest = 0;
    int depth = 0;
    for (int index = 0; index < size(); index++) {
      depth += is(index, "(") ? 1 : is(index, ")") ? -1 : 0;
      deepest = Math.max(deepest, depth);
    }
    return deepest;
  }

  boolean isString(int index) {
    return index < tokens.size() && tokens.get(index).string();
  }

  /** Returns whether a token was in quotes of any kind. */
  boolean isQuoted(int index) {
    return index < tokens.size() && tokens.get(index).quoted();
  }

  /** Returns the index at which these keywords first occur, or -1. */
  int find(String... words) {
    return IntStream.range(0, size()).filter(index -> is(index, words)).findFirst().orElse(-1);
  }

  /**
   * Returns the table whose name starts at this token. A name without a database gets the default
   * one.
   */
  TableName table(int index) {
    return is(index + 1, ".")
        ? new TableName(name(index), name(index + 2))
        : new TableName(database, name(index));
  }

  /** Returns the index of the token after the table name that starts at this one. */
  int afterTable(int index) {
    return index + (is(index + 1, ".") ? 3 : 1);
  }

  private int scan(int at) {
    char first = text.charAt(at);
    int afterComment = skipComment(at);
    if (afterComment > at || Character.isWhitespace(first)) {
      return Math.max(afterComment, at + 1);
    }
    if (first == '`' || first == '"' || first == '\'') {
      return scanQuoted(at, first);
    }
    Matcher number = NUMBER.matcher(text).useTransparentBounds(true).region(at, text.length());
    int end = number.lookingAt() ? number.end() : at + 1;
    while (inWord(first) && end < text.length() && inWord(text.charAt(end))) {
      end++;
    }
    tokens.add(new SqlToken(text.substring(at, end), false, false));
    return end;
  }

  /**
   * Returns the offset after the comment that starts at {@code at}, if one does. The server
   * executed the content of any version comment that is in the binlog, so only the delimiters of
   * such a comment are skipped.
   */
  private int skipComment(int at) {
    if (text.startsWith("/*!", at)) {
      inVersionComment = true;
      int end = at + 3;
      while (end < text.length() && Character.isDigit(text.charAt(end))) {
        end++;
      }
      return end;
    }
    if (inVersionComment && text.startsWith("*/", at)) {
      inVersionComment = false;
      return at + 2;
    }
    if (text.startsWith("/*", at)) {
      return after("*/", at + 2);
    }
    boolean dashes =
        text.startsWith("--", at) && (at + 2 == text.length() || text.charAt(at + 2) <= ' ');
    return dashes || text.charAt(at) == '#' ? after("\n", at) : at;
  }

  private int after(String ending, int from) {
    int found = text.indexOf(ending, from);
    return found < 0 ? text.length() : found + ending.length();
  }

  private int scanQuoted(int start, char quote) {
    boolean identifier = quote == '`' || (quote == '"' && ansiQuotes);
    StringBuilder content = new StringBuilder();
    int at = start + 1;
    for (; at < text.length(); at++) {
      char next = text.charAt(at);
      boolean more = at + 1 < text.length();
      if (more && next == '\\' && backslashEscapes && !identifier) {
        content.append(unescape(text.charAt(++at)));
      } else if (more && next == quote && text.charAt(at + 1) == quote) {
        content.append(text.charAt(++at));
      } else if (next == quote) {
        break;
      } else {
        content.append(next);
      }
    }
    tokens.add(new SqlToken(content.toString(), true, !identifier));
    return Math.min(at + 1, text.length());
  }

  private static String unescape(char escaped) {
    return switch (escaped) {
      case '0' -> "\0";
      case 'b' -> "\b";
      case 'n' -> "\n";
      case 'r' -> "\r";
      case 't' -> "\t";
      case 'Z' -> "\032";
      case '%', '_' -> "\\" + escaped;
      default -> String.valueOf(escaped);
    };
  }

  private static boolean inWord(char character) {
    return Character.isLetterOrDigit(character)
        || character == '_'
        || character == '$'
        || character >= 0x80;
  }
}
