package io.urutau.engine.protocol;

import java.io.Serializable;

/**
 * One period of work on one table. Every message about a table carries this, so that work which was
 * dropped is never taken for current work.
 *
 * @param id stays the same for as long as the epoch has the table, and is never given to another
 * @param generation rises each time that the table is started again from its stored state
 */
public record TableGeneration(int id, int generation) implements Serializable {}
