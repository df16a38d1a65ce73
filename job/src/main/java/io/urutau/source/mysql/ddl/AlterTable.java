package io.urutau.source.mysql.ddl;

import io.urutau.source.mysql.ddl.Relayout.Edit;
import io.urutau.source.mysql.table.Cascade;
import io.urutau.source.mysql.table.Collation;
import io.urutau.source.mysql.table.ColumnDefinition;
import io.urutau.source.mysql.table.TableDefinition;
import java.util.ArrayList;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/** Reads an ALTER TABLE of a followed table. A clause that is not known makes it unfollowable. */
final class AlterTable {
  private static final String[] OPTIONS = {
    "ALGORITHM",
    "LOCK",
    "AUTOEXTEND_SIZE",
    "AUTO_INCREMENT",
    "AVG_ROW_LENGTH",
    "CHECKSUM",
    "COMMENT",
    "COMPRESSION",
    "CONNECTION",
    "DATA DIRECTORY",
    "INDEX DIRECTORY",
    "DELAY_KEY_WRITE",
    "ENCRYPTION",
    "ENGINE_ATTRIBUTE",
    "INSERT_METHOD",
    "KEY_BLOCK_SIZE",
    "MAX_ROWS",
    "MIN_ROWS",
    "PACK_KEYS",
    "PASSWORD",
    "ROW_FORMAT",
    "SECONDARY_ENGINE",
    "SECONDARY_ENGINE_ATTRIBUTE",
    "STATS_AUTO_RECALC",
    "STATS_PERSISTENT",
    "STATS_SAMPLE_PAGES",
    "STORAGE",
    "TABLESPACE"
  };

  /** These come last, and fail if a row would be left without a place. */
  private static final String[] REARRANGEMENTS = {
    "ORDER BY", "PARTITION BY", "REMOVE PARTITIONING", "ADD PARTITION", "COALESCE PARTITION",
    "ANALYZE PARTITION", "CHECK PARTITION", "OPTIMIZE PARTITION", "REBUILD PARTITION",
        "REPAIR PARTITION",
    "SECONDARY_LOAD", "SECONDARY_UNLOAD"
  };

  private final Sql sql;
  private final Cursor in;
  private final Dialect dialect;
  private final TableDefinition table;
  private final List<Edit> edits = new ArrayList<>();
  private final List<String> primaryKey = new ArrayList<>();
  private final Set<String> droppedConstraints = new TreeSet<>(String.CASE_INSENSITIVE_ORDER);
  private String keyIndex;
  private boolean keyIndexDropped;
  private String charset = "";
  private String collation = "";
  private @Nullable Collation conversion;
  private String rewritten = "";

  AlterTable(Sql sql, Dialect dialect, TableDefinition table) {
    this.sql = sql;
    this.in = new Cursor(sql, sql.afterTable(2));
    this.dialect = dialect;
    this.table = table;
    this.keyIndex = table.keyIndex();
  }

  static Unfollowable lostKeyIndex(TableDefinition table) {
    return new Unfollowable(
        "the index " + table.keyIndex() + ", which kept its key unique, was dropped");
  }

  /** {@code shown} says that the definition was read after this statement had run. */
  Effect apply(boolean shown) {
    while (!in.atEnd()) {
      clause();
      in.takes(",");
    }
    if (shown && (!edits.isEmpty() || conversion != null)) {
      throw new Unfollowable("its columns were changed after the position that it starts from");
    }
    if (shown) {
      return new Effect(table, null, rewritten);
    }
    Collation tableDefault =
        dialect.collation(charset, collation, conversion == null ? table.collation() : conversion);
    Relayout layout = new Relayout(table, dialect, tableDefault, conversion, primaryKey);
    Effect effect = layout.apply(edits, keyIndexDropped ? "PRIMARY" : keyIndex);
    TableDefinition next = effect.next();
    if (keyIndexDropped && !keepsKeyUnique(next)) {
      throw lostKeyIndex(table);
    }
    List<Cascade> cascades =
        next.cascades().stream()
            .filter(cascade -> !droppedConstraints.contains(cascade.via()))
            .toList();
    return new Effect(
        next.withCascades(cascades, next.foreignKeys()),
        effect.oldRows(),
        rewritten.isEmpty() ? effect.rewritten() : rewritten);
  }

  private boolean keepsKeyUnique(TableDefinition next) {
    return !primaryKey.isEmpty()
        && primaryKey.stream()
            .allMatch(
                name ->
                    ColumnDefinition.find(next.columns(), name)
                        .filter(column -> next.key().contains(column.id()))
                        .isPresent());
  }

  private void clause() {
    if (in.takes(REARRANGEMENTS)) {
      in.skipRest();
    } else if (in.sees(
        "DROP PARTITION", "TRUNCATE", "EXCHANGE", "DISCARD", "IMPORT", "REORGANIZE")) {
      // New ranges must cover the old ones, whereas new lists drop the rows that they leave out.
      if (!in.sees("REORGANIZE") || sql.has("VALUES", "IN")) {
        rewritten = "it was altered with " + (in.next() + " " + in.next()).toUpperCase(Locale.ROOT);
      }
      in.skipRest();
    } else if (in.takes("ADD COLUMN", "ADD")) {
      boolean several = in.takes("(");
      do {
        add();
      } while (several && in.takes(","));
      if (several) {
        in.expect(")");
      }
    } else if (in.takes("DROP")) {
      drop();
    } else if (in.takes("MODIFY COLUMN", "MODIFY")) {
      edits.add(new Relayout.Change(in.fork().next(), new ColumnSyntax(in, dialect)));
    } else if (in.takes("CHANGE COLUMN", "CHANGE")) {
      edits.add(new Relayout.Change(in.next(), new ColumnSyntax(in, dialect)));
    } else if (in.takes("RENAME COLUMN")) {
      edits.add(new Relayout.Rename(in.next(), newName()));
    } else if (in.takes("RENAME INDEX", "RENAME KEY")) {
      boolean ofKey = in.next().equalsIgnoreCase(table.keyIndex());
      String name = newName();
      keyIndex = ofKey ? name : keyIndex;
    } else if (in.takes("ALTER", "RENAME", "FORCE", "ENABLE", "DISABLE", "WITH", "WITHOUT")) {
      in.skipClause();
    } else {
      option();
    }
  }

  private String newName() {
    in.expect("TO");
    return in.next();
  }

  private void add() {
    if (in.takes("CONSTRAINT") && !in.sees("PRIMARY", "UNIQUE", "FOREIGN", "CHECK")) {
      in.next();
    }
    if (in.takes("PRIMARY KEY")) {
      while (!in.takes("(")) {
        in.next();
      }
      do {
        primaryKey.add(in.next());
        in.skipClause();
      } while (in.takes(","));
      in.expect(")");
      in.skipClause();
    } else if (in.takes("INDEX", "KEY", "FULLTEXT", "SPATIAL", "UNIQUE", "FOREIGN", "CHECK")) {
      in.skipClause();
    } else {
      edits.add(new Relayout.Add(new ColumnSyntax(in, dialect)));
    }
  }

  private void drop() {
    if (in.takes("PRIMARY KEY")) {
      keyIndexDropped |= table.keyIndex().equals("PRIMARY");
    } else if (in.takes("FOREIGN KEY", "CHECK")) {
      droppedConstraints.add(in.next());
    } else if (in.sees("INDEX", "KEY", "CONSTRAINT")) {
      boolean constraint = in.next().equalsIgnoreCase("CONSTRAINT");
      String name = in.next();
      keyIndexDropped |= name.equalsIgnoreCase(table.keyIndex());
      if (constraint) {
        droppedConstraints.add(name);
      }
    } else {
      in.takes("COLUMN");
      edits.add(new Relayout.Drop(in.next()));
      in.takes("RESTRICT", "CASCADE");
    }
  }

  private void option() {
    in.takes("DEFAULT");
    if (in.takes("CONVERT TO") && in.takesCharset()) {
      conversion =
          dialect.collation(in.next(), in.takes("COLLATE") ? in.next() : "", Collation.NONE);
    } else if (in.takesCharset()) {
      charset = in.value();
    } else if (in.takes("COLLATE")) {
      collation = in.value();
    } else if (in.takes("ENGINE")) {
      if (!in.value().equalsIgnoreCase("InnoDB")) {
        throw new Unfollowable("its engine was changed");
      }
    } else if (in.takes(OPTIONS)) {
      in.value();
    } else {
      throw Unfollowable.unparsed();
    }
  }
}
