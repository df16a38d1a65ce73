package io.urutau.source.mysql.ddl;

import io.urutau.source.mysql.table.ColumnDefinition;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.regex.Pattern;

/** What the value of a generated column depends on, also through other generated columns. */
final class GeneratedColumn {
  /**
   * Words that give the same result in any session. Division is not among them, because of
   * div_precision_increment, and neither is anything about dates.
   */
  private static final Pattern SAME_IN_ANY_SESSION =
      Pattern.compile(
          "(?i)[-+*(),<>=!]|[0-9.]+|_utf8(mb[34])?|_latin1|_ascii|null|true|false|is|not|and|or|in"
              + "|case|when|then|else|end|if|ifnull|nullif|coalesce|abs|concat|concat_ws|lower"
              + "|upper|trim|left|right|substr|substring|substring_index|replace|length"
              + "|char_length|hex|unhex|md5|sha|sha1|sha2|crc32|json_extract|json_unquote");

  private final Set<ColumnDefinition> inputs = new LinkedHashSet<>();
  private boolean dependsOnSession;

  /** {@code columns} are those of its table. */
  GeneratedColumn(ColumnDefinition column, List<ColumnDefinition> columns) {
    Deque<ColumnDefinition> pending = new ArrayDeque<>(List.of(column));
    while (!pending.isEmpty()) {
      ColumnDefinition next = pending.remove();
      if (inputs.add(next)) {
        dependsOnSession |= readsBySession(next, next.id() != column.id());
        if (next.generated()) {
          scan(next, columns, pending);
        }
      }
    }
  }

  boolean uses(ColumnDefinition column) {
    return inputs.stream().anyMatch(input -> input.id() == column.id());
  }

  /** False only if every session would compute the same value. */
  boolean dependsOnSession() {
    return dependsOnSession;
  }

  private void scan(
      ColumnDefinition column, List<ColumnDefinition> columns, Deque<ColumnDefinition> found) {
    String expression = column.expression();
    if (expression == null) {
      dependsOnSession = true;
      found.addAll(columns);
      return;
    }
    Sql sql = Sql.ofExpression(expression);
    for (int i = 0; i < sql.size(); i++) {
      if (!sql.isString(i)) {
        boolean call = !sql.isQuoted(i) && sql.is(i + 1, "(");
        Optional<ColumnDefinition> named = ColumnDefinition.find(columns, sql.name(i));
        named.ifPresent(found::add);
        dependsOnSession |=
            (call || named.isEmpty()) && !SAME_IN_ANY_SESSION.matcher(sql.name(i)).matches();
      }
    }
  }

  /** The time zone, the modes about zero dates and PAD_CHAR_TO_FULL_LENGTH bear on these. */
  private static boolean readsBySession(ColumnDefinition column, boolean isInput) {
    return switch (column.family()) {
      case TIMESTAMP, DATETIME, DATE, TIME -> true;
      default -> isInput && column.type().name().equals("char");
    };
  }
}
