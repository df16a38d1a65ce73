package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.PostgresQuoting.quote;

import io.urutau.error.ErrorCode;
import io.urutau.error.UrutauException;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.postgres.session.ReplicationCodes;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Collectors;

/**
 * A publication that an administrator created and that {@code source.publication} names. It may
 * cover other tables too. We check it, but never alter it.
 */
record AdministratorPublication(String name) implements PostgresPublication {
  /** Whether the publication sends changes under this table's name. */
  private static final String PUBLISHED =
      "SELECT EXISTS (SELECT FROM pg_publication_tables WHERE pubname = ? AND schemaname = ? AND tablename = ?)";

  /**
   * Row filters and column lists are read through JSON, because Postgres 14 lacks those columns.
   */
  private static final String RESTRICTIONS =
      """
      SELECT to_jsonb(r) ->> 'prqual' IS NOT NULL, to_jsonb(r) ->> 'prattrs' IS NOT NULL,
        coalesce(to_jsonb(r) -> 'prattrs' @> to_jsonb(?::int4[]), false)
      FROM pg_publication p JOIN pg_publication_rel r ON prpubid = p.oid
      WHERE pubname = ? AND prrelid = ?::int8::oid
      """;

  private record PublishedSubset(boolean rowFilter, boolean columnList, boolean listsAll) {}

  @Override
  public void check(PostgresSession session, List<TableToPublish> tables) {
    PublicationOptions options =
        PublicationOptions.read(session, name)
            .orElseThrow(() -> publicationMissing(session, tables));
    if (!options.allOperations()) {
      throw optionNeeded(
          ReplicationCodes.PUBLICATION_UNFIT,
          "does not publish every operation",
          PublicationOptions.ALL_OPERATIONS);
    }
  }

  @Override
  public Consumer<TableToPublish> tableCheck(PostgresSession session) {
    Optional<PublicationOptions> options = PublicationOptions.read(session, name);
    return table -> checkTable(session, options, table);
  }

  private void checkTable(
      PostgresSession session,
      Optional<PublicationOptions> options,
      TableToPublish tableToPublish) {
    // The identity is checked first. Otherwise a user who follows our advice to publish the table
    // could make the application's updates fail.
    tableToPublish.identity().check(session);
    if (options.isEmpty() || !options.get().allOperations()) {
      // The publication itself is wrong. The check method reports that, and it must be fixed first.
      return;
    }
    CatalogTable table = tableToPublish.table();
    if (table.partitioned() && !options.get().viaRoot()) {
      throw optionNeeded(
          ReplicationCodes.TABLE_NOT_PUBLISHED,
          "publishes the rows of " + table.name() + " under the names of its partitions",
          PublicationOptions.VIA_ROOT);
    }
    boolean plainlyPublished = !table.memberships().isEmpty() && table.ancestors().isEmpty();
    if (!plainlyPublished
        && !session.test(PUBLISHED, name, table.name().namespace(), table.name().name())) {
      throw tableNotPublished(table);
    }
    if (!checkUnrestricted(session, name, table)
        && !options.get().generated()
        && table.logsGenerated()
        && table.attributes().stream().anyMatch(column -> column.generated().equals("s"))) {
      throw optionNeeded(
          ReplicationCodes.TABLE_NOT_PUBLISHED,
          "leaves out the generated columns of " + table.name(),
          PublicationOptions.GENERATED);
    }
  }

  @Override
  public String release(PostgresSession session) {
    return "left the publication " + name + ", which is the administrator's";
  }

  /**
   * Fails if the publication has a row filter for the table, or a column list that leaves out a
   * column.
   *
   * @return whether it has a column list, which then names every column
   */
  static boolean checkUnrestricted(
      PostgresSession session, String publication, CatalogTable table) {
    if (!table.partitionTree().get(0).restricted()) {
      return false;
    }
    int[] columns =
        table.attributes().stream()
            .filter(column -> !table.omitsFromLog(column))
            .mapToInt(CatalogTable.Attribute::number)
            .toArray();
    List<PublishedSubset> restrictions =
        session.query(
            RESTRICTIONS,
            row -> new PublishedSubset(row.getBoolean(1), row.getBoolean(2), row.getBoolean(3)),
            columns,
            publication,
            table.oid());
    for (PublishedSubset publishedSubset : restrictions) {
      if (publishedSubset.rowFilter()
          || (publishedSubset.columnList() && !publishedSubset.listsAll())) {
        throw ReplicationCodes.TABLE_NOT_PUBLISHED.error(
            publication,
            "leaves out some "
                + (publishedSubset.rowFilter() ? "rows" : "columns")
                + " of "
                + table.name(),
            "ALTER PUBLICATION %1$s DROP TABLE %2$s; ALTER PUBLICATION %1$s ADD TABLE %2$s"
                .formatted(quote(publication), quote(table.name())));
      }
    }
    return restrictions.stream().anyMatch(PublishedSubset::columnList);
  }

  private UrutauException tableNotPublished(CatalogTable table) {
    if (!table.memberships().isEmpty() && !table.ancestors().isEmpty()) {
      return PostgresTableCodes.UNFIT_TABLE.error(
          table.name(),
          "the publication "
              + name
              + " publishes its rows under the partitioned table that it belongs to",
          "mirror that table instead");
    }
    return ReplicationCodes.TABLE_NOT_PUBLISHED.error(
        name,
        "lacks " + table.name(),
        "ALTER PUBLICATION " + quote(name) + " ADD TABLE " + quote(table.name()));
  }

  private UrutauException publicationMissing(PostgresSession session, List<TableToPublish> tables) {
    String names =
        tables.stream()
            .map(tableToPublish -> quote(tableToPublish.table().name()))
            .distinct()
            .collect(Collectors.joining(", "));
    return ReplicationCodes.PUBLICATION_UNFIT.error(
        name,
        "does not exist",
        "CREATE PUBLICATION %s FOR TABLE %s WITH %s"
            .formatted(quote(name), names, PublicationOptions.wanted(session)));
  }

  private UrutauException optionNeeded(ErrorCode code, String problem, String option) {
    return code.error(name, problem, "ALTER PUBLICATION " + quote(name) + " SET (" + option + ")");
  }
}
