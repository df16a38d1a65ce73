package io.urutau.source.postgres;

import static io.urutau.source.postgres.session.PostgresQuoting.literal;

import io.urutau.plan.DatabaseUri;
import io.urutau.plan.NamePattern;
import io.urutau.plan.PipelinePlan;
import io.urutau.plan.TablePattern;
import io.urutau.plan.TableRoute;
import io.urutau.plan.WildcardEntry;
import io.urutau.plan.WildcardRules;
import io.urutau.source.postgres.session.PostgresQuoting;
import io.urutau.source.postgres.spec.PostgresSettings;
import io.urutau.source.postgres.spec.ReplicaIdentityMode;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Writes the script of {@code urutau check --sql}. The spec alone does not say which tables a
 * wildcard matches, or what they log. So the script is one block that looks that up when it runs,
 * and that takes effect as a whole or not at all.
 *
 * @param asOwner whether the account is to own the tables and manage the publication. Otherwise the
 *     script creates the publication
 */
record PostgresSetupScript(PipelinePlan plan, PostgresSettings settings, boolean asOwner) {
  private static final String HEADER =
      """
      -- Sets up Postgres for Urutau. Run it as an administrator, connected to the pipeline's database.
      -- It takes effect as a whole or not at all, and may be run again, for example for a new table.
      -- It sets no password: give a new account one with psql's \\password.
      """;

  private static final String BLOCK =
      """
      DECLARE
        account CONSTANT text := %s;
        readers CONSTANT text[] := %s;
        mirrored record;
        leaf record;
        reader text;
      BEGIN
        PERFORM set_config('search_path', 'pg_catalog', true);
        -- The application's writes wait behind ALTER TABLE, so give up rather than wait for a lock.
        PERFORM set_config('lock_timeout', '500ms', true);
        IF current_database() <> %3$s THEN
          RAISE 'connect to the database %%, and run this again', %3$s;
        END IF;

        FOREACH reader IN ARRAY readers LOOP
          IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = reader) THEN
            EXECUTE format('CREATE ROLE %%I LOGIN', reader);
          END IF;
          EXECUTE format('GRANT CONNECT ON DATABASE %%I TO %%I', current_database(), reader);
        END LOOP;
      %4$s
        FOR mirrored IN
          -- The spec's tables, as patterns for LIKE. old_key has the columns whose old values must be
          -- logged: NULL stands for the table's primary key, and no column for the whole row.
          WITH spec (place, schemas, tables, wild, takes_keyless, logged, old_key) AS (VALUES
            %5$s),
          found AS (
            SELECT DISTINCT ON (c.oid) spec.*, c.oid::regclass AS name, nspname, relname, relrowsecurity,
              ARRAY(SELECT attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid
                WHERE indrelid = c.oid AND indisprimary AND indimmediate AND attnum = ANY (indkey[0:indnkeyatts - 1])
                  AND NOT EXISTS (SELECT FROM pg_attribute a JOIN pg_type t ON t.oid = a.atttypid
                    WHERE a.attrelid = c.oid AND a.attnum = ANY (indkey[0:indnkeyatts - 1])
                      AND (typcategory = 'A' OR typoutput IN ('float4out'::regproc, 'float8out'::regproc)))) AS own_key
            FROM spec, pg_class c JOIN pg_namespace n ON n.oid = relnamespace
            WHERE nspname LIKE schemas AND relname LIKE tables AND relkind IN ('r', 'p')
              AND NOT (wild AND (relispartition OR relpersistence <> 'p' OR relname ~ %6$s
                OR nspname = 'information_schema' OR starts_with(nspname, 'pg_')%7$s
                OR EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')))
            ORDER BY c.oid, place)
          SELECT name, nspname, relname, relrowsecurity, logged, coalesce(old_key, own_key) AS old_key
          FROM found WHERE takes_keyless OR own_key <> '{}'
        LOOP
          FOREACH reader IN ARRAY readers LOOP
            EXECUTE format('GRANT USAGE ON SCHEMA %%I TO %%I', mirrored.nspname, reader);
            EXECUTE format('GRANT SELECT ON %%s TO %%I', mirrored.name, reader);
            -- Row security would hide rows from a copy.
            IF mirrored.relrowsecurity THEN
              EXECUTE format('ALTER ROLE %%I BYPASSRLS', reader);
            END IF;
          END LOOP;
          RAISE NOTICE '%% may read %%', account, mirrored.name;
          CONTINUE WHEN NOT mirrored.logged;

          FOR leaf IN
            SELECT oid::regclass AS name, relkind, relreplident, relowner::regrole AS owner FROM pg_class
            WHERE oid = mirrored.name OR oid IN (SELECT relid FROM pg_partition_tree(mirrored.name))
          LOOP
      %8$s    END LOOP;
        END LOOP;
      END
      """;

  private static final String REPLICATION =
      """

        IF to_regrole('rds_replication') IS NOT NULL THEN
          EXECUTE format('GRANT rds_replication TO %I', account);
        ELSE
          EXECUTE format('ALTER ROLE %I REPLICATION', account);
        END IF;
        IF current_setting('wal_level') <> 'logical' THEN
          RAISE WARNING 'set wal_level to logical (on RDS and Aurora, rds.logical_replication to 1), and restart the server';
        END IF;
      """;

  private static final String CREATE_PUBLICATION =
      """
        IF NOT EXISTS (SELECT FROM pg_publication WHERE pubname = %1$s) THEN
          EXECUTE format('CREATE PUBLICATION %%I WITH (publish_via_partition_root = true%%s)', %1$s,
            CASE WHEN current_setting('server_version_num')::int >= 180000 THEN ', publish_generated_columns = stored' END);
        END IF;
      """;

  /**
   * Runs for each partition. The last check keeps the script from making the application's updates
   * fail.
   */
  private static final String PUBLISH =
      """
            IF NOT EXISTS (SELECT FROM pg_publication_tables
                WHERE pubname = %1$s AND schemaname = mirrored.nspname AND tablename = mirrored.relname)
              AND NOT EXISTS (SELECT FROM pg_publication_rel JOIN pg_publication p ON p.oid = prpubid
                WHERE pubname = %1$s AND prrelid = mirrored.name)
            THEN
              EXECUTE format('ALTER PUBLICATION %%I ADD TABLE ONLY %%s', %1$s, mirrored.name);
            END IF;
            CONTINUE WHEN leaf.relkind <> 'r';
            CONTINUE WHEN leaf.relreplident <> 'f' AND mirrored.old_key <> '{}' AND mirrored.old_key <@ ARRAY(
              SELECT attname::text FROM pg_index JOIN pg_attribute ON attrelid = indrelid
              WHERE indrelid = leaf.name AND indimmediate AND attgenerated = '' AND attnum = ANY (indkey[0:indnkeyatts - 1])
                AND CASE leaf.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END);
            IF leaf.relreplident <> 'f' THEN
              EXECUTE format('ALTER TABLE %%s REPLICA IDENTITY FULL', leaf.name);
              RAISE NOTICE '%% now logs whole old rows', leaf.name;
            END IF;
            IF EXISTS (SELECT FROM pg_attribute WHERE attrelid = leaf.name AND NOT attisdropped AND attgenerated = 'v')
              OR EXISTS (SELECT FROM pg_publication p JOIN pg_publication_tables t USING (pubname)
                JOIN pg_namespace n ON nspname = schemaname JOIN pg_class c ON relnamespace = n.oid AND relname = tablename
                LEFT JOIN pg_publication_rel r ON prpubid = p.oid AND prrelid = c.oid
                WHERE (c.oid = leaf.name OR c.oid IN (SELECT relid FROM pg_partition_ancestors(leaf.name)))
                  AND (pubupdate OR pubdelete) AND (to_jsonb(r) ->> 'prattrs' IS NOT NULL OR to_jsonb(p) ->> 'pubgencols' = 'n'
                    AND EXISTS (SELECT FROM pg_attribute WHERE attrelid = leaf.name AND NOT attisdropped AND attgenerated = 's')))
            THEN
              RAISE 'updates of %% would fail: it needs REPLICA IDENTITY FULL, and a publication leaves out some of its columns', leaf.name
                USING HINT = 'Mirror the table by its primary key, or leave it out of the spec.';
            END IF;
      """;

  private static final String OWN =
      """
            IF (SELECT rolsuper FROM pg_roles WHERE oid = leaf.owner) THEN
              RAISE 'the superuser % owns %, so owning it would make the account a superuser', leaf.owner, leaf.name
                USING HINT = 'Give the table another owner, or make the script without --as-owner.';
            END IF;
            IF NOT pg_has_role(account, leaf.owner, 'USAGE') THEN
              EXECUTE format('GRANT %s TO %I', leaf.owner, account);
            END IF;
      """;

  String text() {
    String block =
        BLOCK.formatted(
            literal(settings.uri().user()),
            array(logins().map(DatabaseUri::user).distinct().toList()),
            literal(settings.uri().database()),
            serverSteps(),
            String.join(",\n      ", entries()),
            literal(WildcardRules.SHADOW.pattern().replace("(?s)", "^") + "$"),
            exclusions(),
            !readsLog() ? "" : asOwner ? OWN : PUBLISH.formatted(literal(publication())));
    String quote = "$setup$";
    while (block.contains(quote)) {
      quote = "$_" + quote.substring(1);
    }
    return HEADER
        + notes()
        + "SET client_encoding = 'UTF8';\nDO "
        + quote
        + "\n"
        + block
        + quote
        + ";\n";
  }

  /** A comment holds no name but the slot's, since any other may have a line break in it. */
  private String notes() {
    StringBuilder notes = new StringBuilder();
    if (plan.entries()
        .flatMap(route -> route.input().enrichments().stream())
        .anyMatch(join -> join.database() == null)) {
      notes.append("-- Also grant SELECT on the tables that the queries under enrich read.\n");
    }
    if (readsLog() && asOwner && settings.publication() != null) {
      notes.append("-- Afterwards, remove source.publication from the spec.\n");
    } else if (readsLog() && !asOwner && settings.publication() == null) {
      notes
          .append("-- Before the first start, add this under source in the spec:  publication: \"")
          .append(publication())
          .append("\"\n");
    }
    return notes.toString();
  }

  private String serverSteps() {
    StringBuilder steps = new StringBuilder();
    logins()
        .filter(DatabaseUri::usesAwsIam)
        .forEach(
            login ->
                steps.append(
                    "  EXECUTE format('GRANT rds_iam TO %%I', %s);\n"
                        .formatted(literal(login.user()))));
    plan.routes()
        .forEach(
            route ->
                steps.append(
                    "  PERFORM %s::regclass; -- fails if the table is missing\n"
                        .formatted(literal(PostgresQuoting.quote(route.source())))));
    if (readsLog()) {
      steps
          .append(REPLICATION)
          .append(
              asOwner
                  ? "  EXECUTE format('GRANT CREATE ON DATABASE %I TO %I', current_database(), account);\n"
                  : CREATE_PUBLICATION.formatted(literal(publication())));
    }
    return steps.toString();
  }

  private List<String> entries() {
    List<String> entries = new ArrayList<>();
    for (TableRoute route : plan.routes()) {
      TablePattern name =
          new TablePattern(
              NamePattern.exactly(route.source().namespace()),
              NamePattern.exactly(route.source().name()));
      entries.add(entry(entries.size(), name, true, route, array(route.sourceKey())));
    }
    for (WildcardEntry wildcard : plan.wildcards().entries()) {
      entries.add(
          entry(
              entries.size(),
              wildcard.pattern(),
              wildcard.keyless() != null,
              wildcard.template(),
              wildcard.template().delivery().everyChange() ? array(List.of()) : "NULL::text[]"));
    }
    return entries;
  }

  private String entry(
      int place, TablePattern tables, boolean takesKeyless, TableRoute route, String oldKey) {
    return "(%s, %s, %s, %s, %s, %s, %s)"
        .formatted(
            place,
            literal(tables.namespace().toLike()),
            literal(tables.name().toLike()),
            place >= plan.routes().size(),
            takesKeyless,
            !route.polled(),
            settings.replicaIdentity() == ReplicaIdentityMode.FULL ? array(List.of()) : oldKey);
  }

  private String exclusions() {
    return plan.wildcards().exclude().stream()
        .map(
            tables ->
                "\n          OR nspname LIKE %s AND relname LIKE %s"
                    .formatted(
                        literal(tables.namespace().toLike()), literal(tables.name().toLike())))
        .collect(Collectors.joining());
  }

  private Stream<DatabaseUri> logins() {
    return Stream.concat(Stream.of(settings.uri()), Stream.ofNullable(settings.snapshotUri()));
  }

  private boolean readsLog() {
    return plan.entries().anyMatch(route -> !route.polled());
  }

  private String publication() {
    return settings.publication() != null
        ? settings.publication()
        : Objects.requireNonNull(settings.slotName());
  }

  private static String array(List<String> texts) {
    return texts.stream()
        .map(PostgresQuoting::literal)
        .collect(Collectors.joining(", ", "ARRAY[", "]::text[]"));
  }
}
