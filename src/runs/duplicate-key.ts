import { MongoServerError } from 'mongodb';

/** Runs a write, and says whether it went in or a unique index turned it away. */
export async function unlessDuplicate(write: Promise<unknown>): Promise<boolean> {
  try {
    await write;
    return true;
  } catch (error) {
    if (error instanceof MongoServerError && error.code === 11000) return false;
    throw error;
  }
}
