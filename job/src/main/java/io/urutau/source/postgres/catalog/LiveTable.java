package io.urutau.source.postgres.catalog;

import io.urutau.plan.TableName;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * A table as the catalog has it now.
 *
 * @param kind as in {@code pg_class.relkind}
 * @param uniqueKeys the columns of each index that keeps them unique at every moment
 * @param family the table itself, then all its partitions or inheritance children
 * @param ancestors the partitioned tables that it is a partition of
 * @param memberships a token for each way in which the publication holds it, which never comes back
 *     once the table is taken out or the publication is altered
 * @param types those of its columns and all that they are made of
 * @param spellings what the printed form of its values depends on: enum labels, composites' fields
 * @param horizon every transaction with a lower id has ended
 */
public record LiveTable(
    long oid,
    TableName name,
    char kind,
    boolean schemaUsable,
    boolean readable,
    boolean rowSecurity,
    List<Attribute> attributes,
    List<List<String>> uniqueKeys,
    List<Member> family,
    List<Long> ancestors,
    List<String> memberships,
    List<Type> types,
    Map<String, String> spellings,
    int moneyScale,
    long horizon) {

  /**
   * A column.
   *
   * @param generated as in {@code pg_attribute.attgenerated}
   * @param version changes whenever anything about the column is altered
   */
  public record Attribute(
      int number,
      String name,
      long type,
      int modifier,
      String generated,
      boolean notNull,
      String version) {}

  /**
   * A table of the family.
   *
   * @param file changes when the rows are rewritten or truncated; 0 if it holds none itself
   * @param identity the columns whose old values it logs
   * @param bornAttached whether it was created as a partition, and so began without rows
   */
  public record Member(
      long oid,
      TableName name,
      char kind,
      boolean logged,
      boolean owned,
      long file,
      boolean fullIdentity,
      List<String> identity,
      boolean bornAttached) {}

  /**
   * A type.
   *
   * @param base of a domain, otherwise 0
   * @param element of an array, otherwise 0
   */
  public record Type(long oid, long base, int baseModifier, long element, char delimiter) {}

  public boolean partitioned() {
    return kind == 'p';
  }

  /** The members that hold rows. */
  public List<Member> leaves() {
    return family.stream().filter(member -> member.kind() != 'p').toList();
  }

  List<String> columnNames() {
    return attributes.stream().map(Attribute::name).toList();
  }

  Optional<Attribute> attribute(String column) {
    return attributes.stream().filter(attribute -> attribute.name().equals(column)).findFirst();
  }
}
