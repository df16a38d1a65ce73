package io.urutau.source.mysql.table;

import io.urutau.plan.TableName;
import io.urutau.source.mysql.server.MySqlSession;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;

/** Reads from information_schema those foreign keys that change rows when their parent changes. */
final class ParentReferenceReader {
  private static final String RULES =
      """
      SELECT constraint_schema, table_name, constraint_name, delete_rule, update_rule
      FROM information_schema.referential_constraints
      WHERE constraint_schema IN (%s) AND table_name IN (%s)
        AND (delete_rule IN ('CASCADE', 'SET NULL') OR update_rule IN ('CASCADE', 'SET NULL'))
      """;

  private static final String PARTS =
      """
      SELECT table_schema, table_name, constraint_name, column_name, referenced_table_schema,
        referenced_table_name, referenced_column_name
      FROM information_schema.key_column_usage
      WHERE table_schema IN (%s) AND table_name IN (%s) AND referenced_table_name IS NOT NULL
      ORDER BY constraint_name, ordinal_position
      """;

  /** One column of a foreign key. The names of columns are in lower case. */
  record ParentReference(
      String name,
      String column,
      TableName parent,
      String parentColumn,
      String onDelete,
      String onUpdate) {}

  private record KeyRules(String name, String onDelete, String onUpdate) {}

  private record KeyPart(String name, String column, TableName parent, String parentColumn) {}

  private final DictionaryQuery<KeyRules> rules;
  private final DictionaryQuery<KeyPart> parts;

  /** Each parent that is found is added to {@code expected}, since it is looked up next. */
  ParentReferenceReader(MySqlSession session, Collection<TableName> expected) {
    Set<TableName> children = new HashSet<>();
    rules =
        new DictionaryQuery<>(
            session,
            expected,
            RULES,
            row -> {
              children.add(DictionaryQuery.tableOf(row));
              return new KeyRules(row.getString(3), row.getString(4), row.getString(5));
            });
    parts =
        new DictionaryQuery<>(
            session,
            children,
            PARTS,
            row -> {
              TableName parent = new TableName(row.getString(5), row.getString(6));
              expected.add(parent);
              return new KeyPart(
                  row.getString(3),
                  row.getString(4).toLowerCase(Locale.ROOT),
                  parent,
                  row.getString(7).toLowerCase(Locale.ROOT));
            });
  }

  List<ParentReference> of(TableName table) {
    List<KeyRules> keys = rules.of(table);
    List<ParentReference> references = new ArrayList<>();
    for (KeyPart part : keys.isEmpty() ? List.<KeyPart>of() : parts.of(table)) {
      for (KeyRules key : keys) {
        if (key.name().equals(part.name())) {
          references.add(
              new ParentReference(
                  part.name(),
                  part.column(),
                  part.parent(),
                  part.parentColumn(),
                  key.onDelete(),
                  key.onUpdate()));
        }
      }
    }
    return references;
  }
}
