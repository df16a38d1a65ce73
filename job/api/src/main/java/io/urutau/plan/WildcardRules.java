package io.urutau.plan;

import java.io.Serializable;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * The rules that decide which tables belong to a pipeline without being named in its spec.
 *
 * @param entries the wildcard entries in the spec's order; the first that matches a table applies
 * @param exclude tables that no entry may match
 * @param systemNamespaces the server's own schemas or databases, which an entry matches only if it
 *     names them exactly
 * @param anyCase whether the source ignores the case of names
 */
public record WildcardRules(
    List<WildcardEntry> entries,
    List<TablePattern> exclude,
    List<NamePattern> systemNamespaces,
    boolean anyCase)
    implements Serializable {
  public static final WildcardRules NONE = new WildcardRules(List.of(), List.of(), List.of());

  /** The tables that gh-ost and pt-online-schema-change keep beside one that they alter. */
  public static final Pattern SHADOW = Pattern.compile("(?s)_.+_(gho|ghc|ghk|del|new|old)");

  public WildcardRules {
    entries = List.copyOf(entries);
    exclude = List.copyOf(exclude);
    systemNamespaces = List.copyOf(systemNamespaces);
  }

  public WildcardRules(
      List<WildcardEntry> entries, List<TablePattern> exclude, List<NamePattern> systemNamespaces) {
    this(entries, exclude, systemNamespaces, false);
  }

  WildcardRules ignoringCase() {
    return new WildcardRules(entries, exclude, systemNamespaces, true);
  }

  public boolean isEmpty() {
    return entries.isEmpty();
  }

  /** The routes of the named tables, followed by each entry's template. */
  public Stream<TableRoute> after(List<TableRoute> named) {
    return Stream.concat(named.stream(), entries.stream().map(WildcardEntry::template));
  }

  boolean mayMatchIn(String namespace) {
    return entries.stream().anyMatch(entry -> matchesNamespace(entry, namespace))
        && exclude.stream()
            .noneMatch(
                tables ->
                    tables.name().equals(NamePattern.ANY)
                        && tables.namespace().matches(namespace, anyCase));
  }

  Optional<WildcardEntry> entryFor(TableName table) {
    if (SHADOW.matcher(table.name()).matches()
        || exclude.stream().anyMatch(pattern -> pattern.matches(table, anyCase))) {
      return Optional.empty();
    }
    return entries.stream()
        .filter(
            entry ->
                matchesNamespace(entry, table.namespace())
                    && entry.pattern().matches(table, anyCase))
        .findFirst();
  }

  private boolean matchesNamespace(WildcardEntry entry, String namespace) {
    NamePattern pattern = entry.pattern().namespace();
    return pattern.matches(namespace, anyCase)
        && !(pattern.wild() && systemNamespaces.stream().anyMatch(own -> own.matches(namespace)));
  }
}
