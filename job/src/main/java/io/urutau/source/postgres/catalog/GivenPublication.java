package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.Names.quote;

import io.urutau.event.UrutauException;
import io.urutau.plan.TableName;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.Session;
import java.util.List;
import java.util.Set;
import java.util.stream.Collectors;

/** An administrator's publication, which may hold other tables too. Nothing is ever altered. */
record GivenPublication(String name) implements Publication {
  /** The names under which the log gives changes. */
  private static final String PUBLISHED =
      "SELECT schemaname, tablename FROM pg_publication_tables WHERE pubname = ?";

  /** Row filters and column lists are read through JSON, since version 14 has neither. */
  private static final String RESTRICTIONS =
      """
      SELECT to_jsonb(r) ->> 'prqual' IS NOT NULL, to_jsonb(r) ->> 'prattrs' IS NOT NULL,
        coalesce(to_jsonb(r) -> 'prattrs' @> to_jsonb(?::int4[]), false)
      FROM pg_publication p JOIN pg_publication_rel r ON prpubid = p.oid
      WHERE pubname = ? AND prrelid = ?::int8::oid
      """;

  private record Restriction(boolean rowFilter, boolean columnList, boolean listsAll) {}

  @Override
  public void check(Session session, List<Wanted> tables) {
    PublicationOptions options =
        PublicationOptions.read(session, name).orElseThrow(() -> missing(session, tables));
    if (!options.allOperations()) {
      throw needs("does not publish every operation", PublicationOptions.ALL_OPERATIONS);
    }
    Set<TableName> published =
        Set.copyOf(
            session.query(
                PUBLISHED, row -> new TableName(row.getString(1), row.getString(2)), name));
    for (Wanted wanted : tables) {
      LiveTable table = wanted.table();
      if (table.partitioned() && !options.viaRoot()) {
        throw needs(
            "does not give the rows of " + table.name() + " under that name",
            PublicationOptions.VIA_ROOT);
      }
      // First, so that following our advice never makes the application's updates fail.
      wanted.identity().checkAsPublished();
      if (!published.contains(table.name())) {
        throw absent(table);
      }
      boolean listed = checkNothingHidden(session, name, table);
      if (!listed
          && !options.generated()
          && table.attributes().stream().anyMatch(column -> !column.generated().isEmpty())) {
        throw needs(
            "leaves out the generated columns of " + table.name(), PublicationOptions.GENERATED);
      }
    }
  }

  @Override
  public void publish(Session session, List<Wanted> tables) {
    // It was checked, and the rest is the administrator's.
  }

  /** Refuses a row filter or an incomplete column list, and tells whether there is a full one. */
  static boolean checkNothingHidden(Session session, String publication, LiveTable table) {
    int[] columns = table.attributes().stream().mapToInt(LiveTable.Attribute::number).toArray();
    List<Restriction> restrictions =
        session.query(
            RESTRICTIONS,
            row -> new Restriction(row.getBoolean(1), row.getBoolean(2), row.getBoolean(3)),
            columns,
            publication,
            table.oid());
    for (Restriction restriction : restrictions) {
      if (restriction.rowFilter() || (restriction.columnList() && !restriction.listsAll())) {
        throw PostgresCodes.PUBLICATION_UNFIT.error(
            publication,
            "leaves out some "
                + (restriction.rowFilter() ? "rows" : "columns")
                + " of "
                + table.name(),
            "ALTER PUBLICATION %1$s DROP TABLE %2$s; ALTER PUBLICATION %1$s ADD TABLE %2$s"
                .formatted(quote(publication), quote(table.name())));
      }
    }
    return restrictions.stream().anyMatch(Restriction::columnList);
  }

  private UrutauException absent(LiveTable table) {
    if (!table.memberships().isEmpty() && !table.ancestors().isEmpty()) {
      return PostgresCodes.UNFIT_TABLE.error(
          table.name(),
          "the publication " + name + " gives its rows under the table that it is a partition of",
          "mirror that table instead");
    }
    return PostgresCodes.PUBLICATION_UNFIT.error(
        name,
        "lacks " + table.name(),
        "ALTER PUBLICATION " + quote(name) + " ADD TABLE " + quote(table.name()));
  }

  private UrutauException missing(Session session, List<Wanted> tables) {
    String names =
        tables.stream()
            .map(wanted -> quote(wanted.table().name()))
            .distinct()
            .collect(Collectors.joining(", "));
    return PostgresCodes.PUBLICATION_UNFIT.error(
        name,
        "does not exist",
        "CREATE PUBLICATION %s FOR TABLE %s WITH %s"
            .formatted(quote(name), names, PublicationOptions.wanted(session)));
  }

  private UrutauException needs(String problem, String option) {
    return PostgresCodes.PUBLICATION_UNFIT.error(
        name, problem, "ALTER PUBLICATION " + quote(name) + " SET (" + option + ")");
  }
}
