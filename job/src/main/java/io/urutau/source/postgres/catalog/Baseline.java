package io.urutau.source.postgres.catalog;

import io.urutau.source.postgres.catalog.LiveTable.Member;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/**
 * What the catalog last showed of the things that change rows without a word in the log. {@link
 * LiveTable} explains the parts.
 *
 * @param files of each table that holds rows, by oid
 * @param attachments of each member of the family, by oid
 */
public record Baseline(
    Map<Long, Long> files,
    Map<Long, String> attachments,
    List<String> memberships,
    Map<String, String> spellings,
    long horizon) {

  static Baseline of(LiveTable table, List<Field> used) {
    Map<String, String> spellings = new TreeMap<>();
    TypeMapping types = new TypeMapping(table);
    used.forEach(field -> types.collectSpellings(field.type(), spellings));
    return new Baseline(
        table.leaves().stream().collect(Collectors.toMap(Member::oid, Member::file)),
        table.family().stream().collect(Collectors.toMap(Member::oid, Member::attachment)),
        table.memberships(),
        spellings,
        table.horizon());
  }

  Baseline at(long later) {
    return new Baseline(files, attachments, memberships, spellings, later);
  }

  boolean lacks(Member member) {
    return !attachments.containsKey(member.oid());
  }

  /**
   * Whether a new leaf has been given another file already. A table's first is named by its oid.
   */
  boolean missedFirstFile(Member leaf) {
    return lacks(leaf) && leaf.file() != leaf.oid();
  }

  boolean hadOtherFile(Member leaf) {
    return files.getOrDefault(leaf.oid(), leaf.file()) != leaf.file();
  }
}
