!> The same iteration in plain Fortran, for comparison. Each dot product shares the loop that makes its operand.
module plain
  use mpi_f08
  implicit none
  private
  public :: iterate_plainly

contains

  subroutine exchange(comm, nx, ny, p)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: nx, ny
    double precision, intent(inout) :: p(0:nx + 1, 0:ny + 1)
    double precision :: sent(ny), received(ny)
    integer :: low, high

    call MPI_Cart_shift(comm, 0, 1, low, high)
    if (high /= MPI_PROC_NULL) sent = p(nx, 1:ny)
    call MPI_Sendrecv(sent, ny, MPI_DOUBLE_PRECISION, high, 0, received, ny, MPI_DOUBLE_PRECISION, low, 0, comm, &
                      MPI_STATUS_IGNORE)
    if (low /= MPI_PROC_NULL) p(0, 1:ny) = received
    if (low /= MPI_PROC_NULL) sent = p(1, 1:ny)
    call MPI_Sendrecv(sent, ny, MPI_DOUBLE_PRECISION, low, 1, received, ny, MPI_DOUBLE_PRECISION, high, 1, comm, &
                      MPI_STATUS_IGNORE)
    if (high /= MPI_PROC_NULL) p(nx + 1, 1:ny) = received

    call MPI_Cart_shift(comm, 1, 1, low, high)
    call MPI_Sendrecv(p(1:nx, ny), nx, MPI_DOUBLE_PRECISION, high, 2, p(1:nx, 0), nx, MPI_DOUBLE_PRECISION, low, 2, &
                      comm, MPI_STATUS_IGNORE)
    call MPI_Sendrecv(p(1:nx, 1), nx, MPI_DOUBLE_PRECISION, low, 3, p(1:nx, ny + 1), nx, MPI_DOUBLE_PRECISION, high, &
                      3, comm, MPI_STATUS_IGNORE)
  end subroutine

  subroutine iterate_plainly(comm, nx, ny, x, r, p, q, rr)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: nx, ny
    double precision, dimension(0:nx + 1, 0:ny + 1), intent(inout) :: x, r, p, q
    double precision, intent(inout) :: rr
    double precision :: own, total, alpha, beta
    integer :: i, j

    call exchange(comm, nx, ny, p)
    own = 0
    do j = 1, ny
      do i = 1, nx
        q(i, j) = 4 * p(i, j) - p(i - 1, j) - p(i + 1, j) - p(i, j - 1) - p(i, j + 1)
        own = own + p(i, j) * q(i, j)
      end do
    end do
    call MPI_Allreduce(own, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm)
    alpha = rr / total

    own = 0
    do j = 1, ny
      do i = 1, nx
        x(i, j) = x(i, j) + alpha * p(i, j)
        r(i, j) = r(i, j) - alpha * q(i, j)
        own = own + r(i, j) * r(i, j)
      end do
    end do
    call MPI_Allreduce(own, total, 1, MPI_DOUBLE_PRECISION, MPI_SUM, comm)
    beta = total / rr
    rr = total

    p(1:nx, 1:ny) = r(1:nx, 1:ny) + beta * p(1:nx, 1:ny)
  end subroutine

end module
