package io.urutau.source.postgres.catalog;

import io.urutau.plan.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A table as one query read it from the Postgres catalog. The component names are the JSON keys in
 * {@link CatalogTableReader}'s query.
 *
 * @param kind as in {@code pg_class.relkind}
 * @param dropped the numbers of its dropped columns, each with the transaction that dropped it
 * @param lastNumber the highest number that any of its columns has had
 * @param logsGenerated whether the server can log stored generated columns
 * @param listed whether some publication names the table, which keeps it from being made unlogged
 * @param uniqueKeys the columns of each unique index that is valid, complete and not deferrable
 * @param primaryKey the numbers of the primary key's columns; empty if there is none, or if it is
 *     deferrable
 * @param partitionTree the table itself, followed by all its partitions or inheritance children
 * @param ancestors the partitioned tables that it is a partition of
 * @param memberships a token for each way in which the publication covers it; see {@link
 *     PublicationMembershipCheck}
 * @param types the types of its columns, and all types that those are built from
 * @param nextTransaction the query's snapshot {@code xmax}: no transaction from this id on had
 *     ended
 * @param openTransactions the transactions with lower ids that had not ended
 * @param horizon the snapshot's {@code xmin}: every transaction with a lower id had ended
 */
public record CatalogTable(
    long oid,
    TableName name,
    char kind,
    boolean schemaUsable,
    boolean readable,
    boolean rowSecurity,
    List<Attribute> attributes,
    Map<Integer, String> dropped,
    int lastNumber,
    boolean logsGenerated,
    boolean listed,
    List<List<String>> uniqueKeys,
    List<Integer> primaryKey,
    List<PartitionMember> partitionTree,
    List<Long> ancestors,
    List<String> memberships,
    List<CatalogType> types,
    int moneyScale,
    long nextTransaction,
    List<Long> openTransactions,
    long horizon) {

  /**
   * One column of the table.
   *
   * @param generated as in {@code pg_attribute.attgenerated}
   * @param version the last transaction that altered anything about the column
   * @param typeName the type, written as SQL
   * @param collation the collation, written as SQL; empty if the type has none
   * @param hasDefault whether it has a default or is an identity column
   * @param expressionOid the oid of a generated column's expression; 0 for other columns
   * @param inputs the numbers of the columns that this expression uses
   * @param searchVersion for a virtual column that uses text search, a token that changes whenever
   *     a configuration or a dictionary does; empty for other columns
   */
  public record Attribute(
      int number,
      String name,
      long type,
      int modifier,
      String generated,
      boolean notNull,
      String version,
      String typeName,
      String collation,
      boolean deterministic,
      boolean toastable,
      boolean hasDefault,
      long expressionOid,
      List<Integer> inputs,
      String searchVersion) {

    /** Wraps an SQL expression of text in a cast to this column's type and collation. */
    public String castFromText(String text) {
      return "("
          + text
          + "::"
          + typeName
          + (collation.isEmpty() ? "" : " COLLATE " + collation)
          + ")";
    }
  }

  /**
   * The table itself, or one of its partitions.
   *
   * @param file its {@code relfilenode}, which changes when it is rewritten or truncated; 0 if it
   *     holds no rows itself
   * @param version the last transaction that altered it or gave it a new file
   * @param command the number of the statement within that transaction
   * @param creator the transaction that created it
   * @param parent the member that it is a partition of; 0 for the root
   * @param attachment the transaction that attached it; empty for the root, and while a detach is
   *     pending
   * @param attacher the last transaction that attached it or began to detach it, as the 32-bit id
   *     that the log uses
   * @param attachCommand the number of the statement within that transaction
   * @param oldValues by column name, the default that rows older than the column have ({@code
   *     attmissingval}), unless that is null
   * @param restricted whether some publication has a row filter or a column list for it
   * @param identity the columns of its replica identity index, whose old values are logged
   * @param createdAsPartition whether it was created as a partition, and so began without rows
   */
  public record PartitionMember(
      long oid,
      TableName name,
      char kind,
      boolean logged,
      boolean owned,
      long file,
      String version,
      long command,
      String creator,
      long parent,
      String attachment,
      int attacher,
      long attachCommand,
      Map<String, String> oldValues,
      boolean restricted,
      boolean fullIdentity,
      List<String> identity,
      boolean createdAsPartition) {}

  /**
   * One data type from {@code pg_type}.
   *
   * @param category as in {@code pg_type.typcategory}
   * @param base the base type of a domain; 0 for other types
   * @param element the element type of an array; 0 for other types
   * @param operators the schema that holds its comparison operators, written as SQL
   * @param parts the oids of the types that it is built from, mixed with zeros
   * @param printedForms what decides how its values are printed: an enum's labels, or the numbers
   *     of a composite type's fields
   * @param versions for each printed form, a token that differs after a change, even one that was
   *     undone. It is the transaction that last named the label, or the highest number that a field
   *     has had
   */
  public record CatalogType(
      long oid,
      String name,
      char category,
      long base,
      int baseModifier,
      long element,
      char delimiter,
      String operators,
      List<Long> parts,
      Map<String, String> printedForms,
      Map<String, String> versions) {}

  public boolean partitioned() {
    return kind == 'p';
  }

  /** The same table, as a read with a later snapshot would give it if nothing has changed. */
  CatalogTable seenAt(long next, List<Long> open, long oldest) {
    return new CatalogTable(
        oid,
        name,
        kind,
        schemaUsable,
        readable,
        rowSecurity,
        attributes,
        dropped,
        lastNumber,
        logsGenerated,
        listed,
        uniqueKeys,
        primaryKey,
        partitionTree,
        ancestors,
        memberships,
        types,
        moneyScale,
        next,
        open,
        oldest);
  }

  /** Whether a transaction had ended when the catalog was read, so that its DDL is visible here. */
  public boolean sees(int transaction) {
    return (int) nextTransaction - transaction > 0
        && openTransactions.stream().noneMatch(open -> open.intValue() == transaction);
  }

  /**
   * Whether a catalog row with this version was written by the given transaction, or by one that
   * got its id later.
   */
  boolean isWrittenSince(String version, int transaction) {
    int writer = Integer.parseUnsignedInt(version);
    return writer - transaction >= 0 && (int) nextTransaction - writer > 0;
  }

  /** The members of the partition tree that hold rows. */
  public List<PartitionMember> leaves() {
    return partitionTree.stream().filter(member -> member.kind() != 'p').toList();
  }

  /** Whether some publication could be incompatible with REPLICA IDENTITY FULL on its leaves. */
  boolean mayConflictWithFull() {
    return !ancestors.isEmpty()
        || partitionTree.stream().anyMatch(PartitionMember::restricted)
        || attributes.stream().anyMatch(column -> !column.generated().isEmpty());
  }

  List<String> columnNames() {
    return attributes.stream().map(Attribute::name).toList();
  }

  public Optional<Attribute> attribute(int number) {
    return attributes.stream().filter(attribute -> attribute.number() == number).findFirst();
  }

  public Optional<CatalogType> type(long type) {
    return types.stream().filter(each -> each.oid() == type).findFirst();
  }

  /** Whether this is a generated column whose values the server does not log. */
  boolean omitsFromLog(Attribute column) {
    return column.expressionOid() != 0 && !(logsGenerated && column.generated().equals("s"));
  }

  Optional<Attribute> attribute(String column) {
    return attributes.stream().filter(attribute -> attribute.name().equals(column)).findFirst();
  }
}
