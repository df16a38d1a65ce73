package io.urutau.source.mysql.table;

/**
 * How text is stored and compared.
 *
 * @param width the most bytes of one character
 */
public record Collation(int id, String name, String charset, int width) {
  /** Of whatever is not text. */
  public static final Collation NONE = new Collation(63, "binary", "binary", 1);
}
