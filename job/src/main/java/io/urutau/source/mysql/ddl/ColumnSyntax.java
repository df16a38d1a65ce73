package io.urutau.source.mysql.ddl;

import io.urutau.source.mysql.table.Collation;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.Family;
import io.urutau.source.mysql.table.SqlType;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** A column as ADD, MODIFY or CHANGE declares it, from its name to its place. */
final class ColumnSyntax {
  private final String name;
  private final TypeSyntax type;
  private final Dialect dialect;
  private final boolean first;
  private final @Nullable String after;
  private Literal initial = Literal.ABSENT;
  private boolean notNull;
  private boolean declaredNull;
  private boolean primary;
  private @Nullable String expression;
  private boolean stored;
  private boolean autoIncrement;

  ColumnSyntax(Cursor in, Dialect dialect) {
    this.dialect = dialect;
    this.name = in.next();
    this.autoIncrement = in.sees("SERIAL");
    this.type = new TypeSyntax(in, dialect);
    while (!in.atClauseEnd() && !in.sees("FIRST", "AFTER", "PARTITION", "REMOVE")) {
      if (!type.takesAttribute()) {
        attribute(in);
      }
    }
    this.first = in.takes("FIRST");
    this.after = in.takes("AFTER") ? in.next() : null;
  }

  private void attribute(Cursor in) {
    if (in.takes("NOT NULL")) {
      notNull = true;
    } else if (in.takes("PRIMARY KEY", "KEY")) {
      primary = true;
    } else if (in.takes("NULL")) {
      notNull = false;
      declaredNull = true;
    } else if (in.takes("AUTO_INCREMENT", "SERIAL DEFAULT VALUE")) {
      autoIncrement = true;
    } else if (in.takes("DEFAULT")) {
      initial = Literal.read(in);
    } else if (in.takes("GENERATED ALWAYS AS", "AS")) {
      expression = in.expression();
    } else if (in.takes("STORED")) {
      stored = true;
    } else if (in.takes("REFERENCES")) {
      in.next();
      if (in.takes(".")) {
        in.next();
      }
    } else if (in.takes("CONSTRAINT CHECK", "CHECK") || in.sees("(")) {
      in.skip();
    } else if (in.takes("ON UPDATE", "ON DELETE")) {
      if (!in.takes("SET NULL", "SET DEFAULT", "NO ACTION")) {
        in.next();
      }
    } else if (in.takes(
        "COMMENT",
        "CONSTRAINT",
        "COLUMN_FORMAT",
        "STORAGE",
        "SRID",
        "MATCH",
        "ENGINE_ATTRIBUTE",
        "SECONDARY_ENGINE_ATTRIBUTE")) {
      in.value();
    } else if (!in.takes(
        "UNIQUE KEY",
        "UNIQUE",
        "VIRTUAL",
        "VISIBLE",
        "INVISIBLE",
        "ENFORCED",
        "NOT ENFORCED",
        "NOT SECONDARY")) {
      throw Unfollowable.unparsed();
    }
  }

  /** The column, as yet without an id or a use. */
  ColumnDefinition resolve(Collation tableDefault) {
    SqlType resolved = type.resolve(tableDefault);
    boolean nullable = !notNull && !primary && !autoIncrement && !isOldTimestamp(resolved);
    return new ColumnDefinition(
        0,
        name,
        resolved,
        nullable,
        expression != null,
        autoIncrement,
        ColumnDefinition.Use.NONE,
        expression,
        expression == null ? null : !stored);
  }

  /** What the rows that exist get when this column is added. */
  Literal initial(ColumnDefinition column) {
    boolean computed =
        expression != null
            || autoIncrement
            || (isOldTimestamp(column.type()) && initial.equals(Literal.ABSENT));
    if (computed) {
      return Literal.UNKNOWN;
    }
    // A TEXT or a BLOB takes no default. A lenient session may give an empty one, which is ignored.
    boolean ignored =
        column.type().large() && initial.kind() != Literal.Kind.UNKNOWN && initial.text().isEmpty();
    return ignored ? Literal.ABSENT : initial;
  }

  /** Such a column is NOT NULL, and may default to the current time, without saying so. */
  private boolean isOldTimestamp(SqlType resolved) {
    return resolved.family() == Family.TIMESTAMP && !dialect.explicitTimestamps() && !declaredNull;
  }

  /** Puts the column where FIRST or AFTER says; otherwise it stays, or goes last if it is new. */
  void place(ColumnDefinition column, List<ColumnDefinition> columns) {
    if (first || after != null) {
      columns.remove(column);
      int position =
          after == null
              ? 0
              : columns.indexOf(
                      ColumnDefinition.find(columns, after).orElseThrow(Unfollowable::unparsed))
                  + 1;
      columns.add(position, column);
    } else if (!columns.contains(column)) {
      columns.add(column);
    }
  }
}
