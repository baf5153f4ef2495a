//! Policy fails closed, and two people are two people.
