package io.urutau.source.postgres.catalog;

import static io.urutau.source.postgres.session.PostgresQuoting.quote;

import io.urutau.plan.TableName;
import io.urutau.source.postgres.catalog.PostgresPublication.TableToPublish;
import io.urutau.source.postgres.session.PostgresCodes;
import io.urutau.source.postgres.session.PostgresSession;
import io.urutau.source.postgres.session.PostgresTableCodes;
import io.urutau.source.postgres.session.ReplicationCodes;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The publication that Urutau creates and maintains, named after the slot. It covers exactly the
 * pipeline's tables.
 */
record ManagedPublication(String name, @Nullable String pipeline) implements PostgresPublication {
  private static final String MEMBERS =
      """
      SELECT c.oid::int8, nspname, relname
      FROM pg_publication p
      JOIN pg_publication_rel r ON prpubid = p.oid
      JOIN pg_class c ON c.oid = prrelid
      JOIN pg_namespace n ON n.oid = relnamespace
      WHERE pubname = ?
      """;

  private static final String LISTED =
      """
      SELECT prrelid::int8 FROM pg_publication p JOIN pg_publication_rel ON prpubid = p.oid
      WHERE pubname = ? AND prrelid = ANY (?::int8[]::oid[])
      """;

  @Override
  public Consumer<TableToPublish> tableCheck(PostgresSession session) {
    return table -> checkTable(session, table);
  }

  private void checkTable(PostgresSession session, TableToPublish tableToPublish) {
    CatalogTable table = tableToPublish.table();
    if (!table.memberships().isEmpty() && table.listed()) {
      AdministratorPublication.checkUnrestricted(session, name, table);
    } else if (!table.partitionTree().get(0).owned()) {
      throw PostgresTableCodes.NOT_OWNER.error(table.name(), "publish it");
    }
    tableToPublish.identity().check(session);
  }

  @Override
  public void check(PostgresSession session, List<TableToPublish> tables) {
    checkOwner(session);
    Optional<PublicationOptions> options = PublicationOptions.read(session, name);
    String account = quote(session.uri().user());
    if (options.isEmpty()) {
      if (!session.test("SELECT has_database_privilege(current_database(), 'CREATE')")) {
        String database = quote(session.text("SELECT current_database()"));
        throw PostgresCodes.MISSING_GRANT.error(
            "CREATE on the database, which it needs to create a publication",
            "GRANT CREATE ON DATABASE " + database + " TO " + account);
      }
    } else if (options.get().allTables()) {
      throw ReplicationCodes.PUBLICATION_UNFIT.error(
          name,
          "is for all tables, so it is not the pipeline's own",
          "DROP PUBLICATION " + quote(name) + ", or name it in source.publication");
    } else if (!options.get().owned()
        && !tables.isEmpty()
        && !(preparation(session).isEmpty() && additions(session, tables).isEmpty())) {
      throw ReplicationCodes.PUBLICATION_UNFIT.error(
          name,
          "must be altered, but belongs to another role",
          "ALTER PUBLICATION " + quote(name) + " OWNER TO " + account);
    }
  }

  @Override
  public void checkOwner(PostgresSession session) {
    PublicationComment comment = PublicationComment.read(session, name);
    String other = comment.pipeline();
    if (pipeline != null && other != null && !other.equals(pipeline)) {
      throw ReplicationCodes.OTHER_PIPELINE.error(
          name, other, comment.ownedBy(pipeline).statement());
    }
  }

  @Override
  public String release(PostgresSession session) {
    Optional<PublicationOptions> options = PublicationOptions.read(session, name);
    if (options.isEmpty()) {
      return "there is no publication " + name;
    }
    String drop = "DROP PUBLICATION " + quote(name);
    if (!options.get().owned() || options.get().allTables()) {
      return "left the publication "
          + name
          + ", which another role created; to remove it, run "
          + drop;
    }
    session.execute(drop);
    return "removed the publication " + name;
  }

  @Override
  public List<String> preparation(PostgresSession session) {
    List<String> statements = new ArrayList<>();
    String alter = "ALTER PUBLICATION " + quote(name);
    Optional<PublicationOptions> options = PublicationOptions.read(session, name);
    if (options.isEmpty()) {
      statements.add(
          "CREATE PUBLICATION " + quote(name) + " WITH " + PublicationOptions.wanted(session));
    } else if (!options.get().asWanted(session)) {
      statements.add(alter + " SET " + PublicationOptions.wanted(session));
    }
    PublicationComment comment = PublicationComment.read(session, name);
    if (pipeline != null
        && options.map(PublicationOptions::owned).orElse(true)
        && comment.pipeline() == null) {
      statements.add(comment.ownedBy(pipeline).statement());
    }
    return statements;
  }

  /** Leaves alone a table that is listed, because adding it anew would leave a gap in its log. */
  @Override
  public List<CatalogTable> additions(PostgresSession session, List<TableToPublish> tables) {
    long[] oids = tables.stream().mapToLong(each -> each.table().oid()).toArray();
    Set<Long> listed = new HashSet<>(session.query(LISTED, row -> row.getLong(1), name, oids));
    return tables.stream()
        .map(TableToPublish::table)
        .filter(table -> listed.add(table.oid()))
        .toList();
  }

  @Override
  public Map<Long, TableName> removals(PostgresSession session, Set<TableName> kept) {
    Map<Long, TableName> others = new TreeMap<>();
    session
        .query(
            MEMBERS,
            row -> Map.entry(row.getLong(1), new TableName(row.getString(2), row.getString(3))),
            name)
        .stream()
        .filter(member -> !kept.contains(member.getValue()))
        .forEach(member -> others.put(member.getKey(), member.getValue()));
    return others;
  }
}
